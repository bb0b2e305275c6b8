//! Within each of the host's crates, no module imports one that imports it. Cargo sees to the crates.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::{self, Visit};

use crate::support::*;

/// A path below a crate's root, such as `["resolve", "mask"]`.
type Module = Vec<String>;

/// Every path that a file names outside its tests.
#[derive(Default)]
struct Paths {
    prefix: Vec<String>,
    found: Vec<Vec<String>>,
}

impl Visit<'_> for Paths {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        if item.ident != "tests" {
            visit::visit_item_mod(self, item);
        }
    }

    fn visit_use_path(&mut self, path: &syn::UsePath) {
        self.prefix.push(path.ident.to_string());
        self.visit_use_tree(&path.tree);
        self.prefix.pop();
    }

    fn visit_use_name(&mut self, name: &syn::UseName) {
        self.found.push([self.prefix.clone(), vec![name.ident.to_string()]].concat());
    }

    fn visit_use_rename(&mut self, name: &syn::UseRename) {
        self.visit_use_name(&syn::UseName { ident: name.ident.clone() });
    }

    fn visit_use_glob(&mut self, _: &syn::UseGlob) {
        self.found.push(self.prefix.clone());
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.found.push(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    /// `pub(super)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

fn sources(folder: &Path) -> BTreeMap<Module, String> {
    let files = glob::glob(folder.join("**/*.rs").to_str().unwrap()).unwrap().map(Result::unwrap);
    let module = |file: &Path| -> Module {
        let parts = file.strip_prefix(folder).unwrap().with_extension("");
        parts.iter().map(|part| part.display().to_string()).filter(|part| part != "mod" && part != "lib").collect()
    };
    files.map(|file| (module(&file), std::fs::read_to_string(file).unwrap())).collect()
}

/// The module that holds what `path` names, if `path` leads into this crate.
fn holder(path: &[String], from: &Module, sources: &BTreeMap<Module, String>) -> Option<Module> {
    let mut module = from.clone();
    for part in path {
        match part.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if sources.contains_key(&[module.clone(), vec![part.clone()]].concat()) => module.push(part.clone()),
            _ => break,
        }
    }
    Some(module).filter(|module| module != from)
}

/// The modules that are in a circle or lead to one. A folder imports whatever its files do.
fn entangled(sources: &BTreeMap<Module, String>) -> Vec<String> {
    let mut imports: BTreeSet<(String, String)> = BTreeSet::new();
    for (from, text) in sources {
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(text).unwrap());
        for to in paths.found.iter().filter_map(|path| holder(path, from, sources)) {
            let shared = from.iter().zip(&to).take_while(|(one, other)| one == other).count();
            let sibling = |module: &Module| module[..module.len().min(shared + 1)].join("::");
            imports.insert((sibling(from), sibling(&to)));
        }
    }
    // An import of a module that imports nothing is in no circle.
    while let Some(harmless) = imports.iter().find(|(_, to)| imports.iter().all(|(from, _)| from != to)).cloned() {
        imports.remove(&harmless);
    }
    imports.into_iter().map(|(from, to)| format!("{from} imports {to}")).collect()
}

#[test]
fn no_two_modules_import_each_other() {
    for root in [files_matching("host/src/lib.rs"), files_matching("host/crates/*/src/lib.rs")].concat() {
        assert_eq!(entangled(&sources(root.parent().unwrap())), [""; 0], "in {}", root.display());
    }
}

#[test]
fn a_circle_through_a_folder_would_be_seen() {
    let files = [("a", ""), ("a/x", "use crate::b::B;"), ("a/y", ""), ("b", "fn f() { super::a::y::g() }")];
    let sources = files.map(|(path, text)| (path.split('/').map(String::from).collect(), text.into())).into();
    assert_eq!(entangled(&sources), ["a imports b", "b imports a"]);
}
