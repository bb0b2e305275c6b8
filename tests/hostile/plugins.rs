//! Plugins that misbehave, made from one skeleton. The tests and the benchmark share them.

use wit_component::{ComponentEncoder, StringEncoding};

const WASI: &str = "package wasi:random@0.2.0 { interface random { get-random-u64: func() -> u64; } }";

#[derive(Default)]
pub struct Plugin {
    /// Instructions that run once a sound answer is in place.
    pub body: &'static str,
    /// Further items of the module.
    pub items: &'static str,
    pub imports_wasi: bool,
    /// Replaces a part of the interface's name, in both the module and the WIT.
    pub rename: Option<(&'static str, &'static str)>,
}

impl Plugin {
    pub fn running(body: &'static str) -> Self {
        Self { body, ..Self::default() }
    }

    fn renamed(&self, text: String) -> String {
        self.rename.map_or(text.clone(), |(from, to)| text.replace(from, to))
    }

    pub fn module(&self) -> Vec<u8> {
        let import = r#"(import "wasi:random/random@0.2.0" "get-random-u64" (func $random (result i64)))"#;
        let text = include_str!("skeleton.wat")
            .replace(";; IMPORTS", if self.imports_wasi { import } else { "" })
            .replace(";; BODY", self.body)
            .replace(";; ITEMS", self.items);
        wat::parse_str(self.renamed(text)).unwrap()
    }

    pub fn component(&self) -> Vec<u8> {
        let wit = include_str!("../../wit/probe.wit")
            .replace("export parser;", "export parser; import wasi:random/random@0.2.0;");
        let mut resolve = wit_parser::Resolve::default();
        let package = resolve.push_str("probe.wit", &self.renamed(wit + WASI)).unwrap();
        let mut module = self.module();
        let world = resolve.select_world(&[package], None).unwrap();
        wit_component::embed_component_metadata(&mut module, &resolve, world, StringEncoding::UTF8).unwrap();
        ComponentEncoder::default().module(&module).unwrap().encode().unwrap()
    }
}

/// Each with its name and the words in which its step must fail.
pub fn hostile() -> Vec<(&'static str, &'static str, Vec<u8>)> {
    let running = |body| Plugin::running(body).component();
    let with_items = |body, items| Plugin { body, items, ..Plugin::default() }.component();
    let renamed = |from, to| Plugin { rename: Some((from, to)), ..Plugin::default() }.component();
    let sound = running("");
    vec![
        ("endless-loop", "ran out of fuel", running("(loop $again (br $again))")),
        ("endless-start", "ran out of fuel", with_items("", "(func $spin (loop $again (br $again))) (start $spin)")),
        (
            "endless-copying",
            "ran out of fuel",
            running("(loop $again (memory.fill (i32.const 0) (i32.const 1) (i32.const 0x200000)) (br $again))"),
        ),
        (
            "endless-idle-growing",
            "ran out of fuel",
            running("(loop $again (drop (memory.grow (i32.const 0))) (br $again))"),
        ),
        (
            "memory-growth",
            "memory grew past the limit of 128 MiB",
            running(
                // It touches each page, so that the memory is really spent.
"(loop $again
                   (local.set $at (i32.shl (memory.grow (i32.const 1)) (i32.const 16)))
                   (loop $next
                     (i32.store (local.get $at) (i32.const 1))
                     (br_if $next (i32.and (local.tee $at (i32.add (local.get $at) (i32.const 4096))) (i32.const 0xffff))))
                   (br $again))",
            ),
        ),
        ("second-memory", "memory grew past the limit of 128 MiB", with_items("", "(memory 2040)")),
        (
            "table-growth",
            "table grew past the limit of 128 MiB",
            with_items(
                "(loop $again (drop (table.grow (ref.null func) (i32.const 65536))) (br $again))",
                "(table 1 funcref)",
            ),
        ),
        ("deep-recursion", "limit of its stack", with_items("(call $down)", "(func $down (call $down) (call $down))")),
        ("panic", "panicked", running("unreachable")),
        ("too-many-gpus", "more than the limit of 4096", running("(call $gpus (i32.const 4097))")),
        (
            "huge-answer",
            "larger than the limit of 4 MiB",
            running(
                "(drop (memory.grow (i32.const 1600))) (call $some_string (i32.const 1052) (i32.const 0x200000) (i32.const 100000000))",
            ),
        ),
        (
            "aliased-answer",
            "larger than the limit of 4 MiB",
            // 4,096 notes, each the same half megabyte.
            running(
                "(loop $next
                   (call $string (i32.add (i32.const 4096) (local.get $at)) (i32.const 0x180000) (i32.const 0x80000))
                   (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 32768))))
                 (call $string (i32.const 140) (i32.const 4096) (i32.const 4096))",
            ),
        ),
        (
            "wild-pointer",
            "out of bounds",
            running("(call $some_string (i32.const 1052) (i32.const 0x7fff0000) (i32.const 4))"),
        ),
        (
            "import-call",
            "get-random-u64",
            Plugin { imports_wasi: true, ..Plugin::running("(drop (call $random))") }.component(),
        ),
        (
            "shell-in-arch",
            "\"gfx90a; rm x\" is not an architecture",
            running("(call $some_string (i32.const 1032) (i32.const 32) (i32.const 12))"),
        ),
        ("core-module", "a core module, not a component", Plugin::default().module()),
        ("truncated", "truncated", sound[..sound.len() / 2].into()),
        ("not-wasm", "not a WebAssembly file", b"#!/bin/sh\n".into()),
        ("wrong-world", "wrong world", renamed("whichgpu:probe", "other:thing")),
        (
            "newer-major",
            "version 2.0.0 of the probe interface, which needs a newer whichgpu",
            renamed("@1.0.0", "@2.0.0"),
        ),
    ]
}

/// It answers, and the host must clean its GPU's name.
pub fn with_escape_codes() -> Vec<u8> {
    Plugin::running("(call $some_string (i32.const 1052) (i32.const 64) (i32.const 27))").component()
}
