//! The forms that builds come in: folders, tar files, packages and saved images.

use std::fs;
use std::io::Write;

use serde_json::json;

use crate::gpu_files::*;
use crate::installed::*;
use crate::support::*;
use crate::targets::{assert_lists, targets};

/// A content that starts with `->` makes a link.
fn tar(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut bytes = Vec::new();
    for (name, content) in files {
        let (kind, target, content) =
            content.strip_prefix(b"->").map_or((b"0", &b""[..], *content), |target| (b"2", target, b""));
        let mut header = vec![0; 512];
        let size = format!("{:011o}", content.len());
        for (offset, field) in [
            (0, name.as_bytes()),
            (124, size.as_bytes()),
            (148, b"        "),
            (156, kind),
            (157, target),
            (257, b"ustar\x0000"),
        ] {
            header = patched(&header, offset, field);
        }
        let sum = format!("{:06o}\0", header.iter().map(|&byte| u32::from(byte)).sum::<u32>());
        bytes.extend([&patched(&header, 148, sum.as_bytes()), content].concat());
        bytes.resize(bytes.len().next_multiple_of(512), 0);
    }
    [bytes, vec![0; 1024]].concat()
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn xz(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lzma_rust2::XzWriter::new(Vec::new(), lzma_rust2::XzOptions::with_preset(0)).unwrap();
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn one_library() -> Vec<u8> {
    tar(&[("./usr/lib/libk.so.1", &cuda_library(&[80])), ("./usr/lib/libk.so", b"->libk.so.1"), ("notes", b"text")])
}

#[test]
fn a_tar_file_is_read_under_any_compression_and_refused_if_cut() {
    let whole = one_library();
    assert_lists(&whole, "sm_80");
    targets(&whole[..whole.len() - 1024], &[]).fails(2, &["cut or damaged"]);
    for compress in [gzip, zstd, xz, bzip2] {
        let packed = compress(&whole);
        assert_lists(&packed, "sm_80");
        assert_lists(&[compress(&whole[..700]), compress(&whole[700..])].concat(), "sm_80");
        assert_lists(&[&packed[..], &[0; 4096]].concat(), "sm_80");
        assert_lists(&compress(&cuda_library(&[90])), "sm_90");
        targets(&packed[..packed.len() - 9], &[]).fails(2, &["cut"]);
        targets(&compress(b"plain text"), &[]).fails(2, &["no scanner knows"]);
    }
}

#[test]
fn a_deb_an_rpm_and_a_conda_package_show_the_files_that_they_install() {
    let data = xz(&one_library());
    let member = |name: &str, size: usize| format!("{name:<48}{size:<10}`\n").into_bytes();
    let deb =
        [b"!<arch>\n".to_vec(), member("debian-binary", 4), b"2.0\n".to_vec(), member("data.tar.xz", data.len()), data]
            .concat();

    let mut cpio = Vec::new();
    for (name, content) in [("./usr/lib/libk.so.1", cuda_library(&[80])), ("TRAILER!!!", Vec::new())] {
        let fields = [0, 0o100_755, 0, 0, 1, 0, content.len(), 0, 0, 0, 0, name.len() + 1, 0]
            .map(|field| format!("{field:08x}"));
        for part in [format!("070701{}{name}\0", fields.concat()).into_bytes(), content] {
            cpio.extend(part);
            cpio.resize(cpio.len().next_multiple_of(4), 0);
        }
    }
    let table = patched(&[0; 16], 0, b"\x8e\xad\xe8\x01");
    let rpm = [patched(&[0; 96], 0, b"\xed\xab\xee\xdb"), table.clone(), table, zstd(&cpio)].concat();

    let index = json!({"build_number": 0, "name": "libk", "version": "1.0"}).to_string();
    let info = stored("info-libk.tar.zst", &zstd(&tar(&[("info/index.json", index.as_bytes())])));
    let conda = zip(&[stored("metadata.json", b"{}"), stored("pkg-libk.tar.zst", &zstd(&one_library())), info]);
    for (package, name) in [(deb, json!(null)), (rpm, json!(null)), (conda, json!("libk"))] {
        let library = &targets(&package, &["--json"]).json()["libraries"][0];
        assert_eq!(
            [&library["member"], &library["targets"], &library["package"]],
            [&json!("usr/lib/libk.so.1"), &json!(["sm_80"]), &name]
        );
    }
}

#[test]
fn a_bomb_and_endless_packing_are_refused() {
    let bomb = zstd(&tar(&[("zeros", &vec![0; 80 << 20])]));
    targets(&bomb, &[]).fails(2, &["zip bomb"]);
    let names: Vec<String> = (0..400).map(|number| format!("{number}/{}f", "a/".repeat(40))).collect();
    let deep = tar(&Vec::from_iter(names.iter().map(|name| (name.as_str(), &b""[..]))));
    targets(&gzip(&deep), &[]).fails(2, &["folders are more than the limit"]);
    targets(&(0..6).fold(one_library(), |inner, _| gzip(&inner)), &[]).fails(2, &["packed more than the limit"]);
}

#[test]
fn no_link_and_no_name_leads_out_of_an_archive() {
    let scratch = Scratch::new();
    let outside = format!("->{}", scratch.write("outside.so", cuda_library(&[120])));
    let library = cuda_library(&[80]);
    let packed = tar(&[
        ("../../up.so", &library),
        ("out.so", outside.as_bytes()),
        ("a", b"->b"),
        ("b", b"->a"),
        ("pyvenv.cfg", b"->a"),
    ]);
    assert_lists(&packed, "sm_80");
}

#[test]
fn a_folder_is_read_without_its_links_and_pipes() {
    let scratch = Scratch::new();
    scratch.write("build/lib/libk.so.1", cuda_library(&[80]));
    scratch.write("build/dist/k.whl", zip(&[deflated("k.so", &cuda_library(&[90]))]));
    scratch.write("build/settings.json", r#"{"architecture": ["x"], "config": 5"#);
    scratch.link("build/lib/loop", "..");
    scratch.link("build/lib/self.so", "self.so");
    scratch.system("mkfifo", &["build/pipe.so"]).run().succeeds();
    scratch.whichgpu(&["targets", "build"]).run().prints("sm_80\nsm_90\n");
    scratch.link("build/far.so", &scratch.write("far.so", cuda_library(&[120])));
    scratch.whichgpu(&["targets", "build"]).run().prints_and_warns("sm_80\nsm_90\n", &["not followed: far.so"]);
    scratch.write("build/lib/cut.so", &cuda_library(&[80])[..100]);
    scratch.whichgpu(&["targets", "build"]).run().fails(2, &["lib/cut.so", "cut or damaged"]);
}

#[test]
fn a_later_file_replaces_a_link_of_its_name() {
    assert_lists(&tar(&[("k.so", b"->elsewhere"), ("k.so", &cuda_library(&[90]))]), "sm_90");
}

#[test]
fn members_whose_long_names_start_alike_stay_apart() {
    let packed = |length: usize| {
        let member =
            |capability| deflated(&format!("{}k{capability}.so", "x".repeat(length)), &cuda_library(&[capability]));
        zip(&[member(80), member(90)])
    };
    assert_lists(&packed(2000), "sm_80 sm_90");
    targets(&packed(5000), &[]).fails(2, &["longer than the limit of 4096"]);
}

#[test]
fn gnu_tars_older_and_rarer_forms_are_read() {
    let scratch = Scratch::new();
    scratch.write("in/k.so", cuda_library(&[80]));
    fs::File::create(scratch.path("in/holes")).unwrap().set_len(1 << 20).unwrap();
    for form in [&["--format=v7"][..], &["--label=x"], &["--sparse"], &["--sparse", "--format=pax"]] {
        scratch.system("tar", &["-cf", "a.tar", "in/k.so", "in/holes"]).args(form).run().succeeds();
        scratch.whichgpu(&["targets", "a.tar"]).run().prints("sm_80\n");
    }
}

#[test]
fn a_packages_compressed_data_is_neither_judged_nor_a_fault() {
    let metadata = stored("k-1.dist-info/METADATA", b"Name: k\nVersion: 1\n");
    let data = [
        ("k/cut.gz", gzip(&one_library())[..30].into()),
        ("k/old.tgz", gzip(&one_library())),
        ("k/tests/cut.tar", one_library()[..600].into()),
    ];
    let members =
        data.iter().map(|(name, bytes)| stored(name, bytes)).chain([metadata, stored("k/k.so", &cuda_library(&[90]))]);
    assert_lists(&zip(&Vec::from_iter(members)), "sm_90");
}

#[test]
fn each_archive_in_a_folder_must_run() {
    let scratch = Scratch::new();
    scratch.write("dist/old.tar", tar(&[("k.so", &cuda_library(&[70]))]));
    scratch.write("dist/new.tar", tar(&[("k.so", &cuda_library(&[70, 80, 90]))]));
    let ran = scratch.whichgpu(&["check", "dist", "--gpu=sm_70", "--gpu=sm_80"]).run();
    assert_in_order(&ran.stdout, &["old.tar  yes    no", "no: old.tar does not run on sm_80", "Install a build"]);
}

/// As `docker save` writes it, and in OCI's layout.
fn images(layers: &[Vec<u8>], variables: &[&str]) -> [Vec<u8>; 2] {
    let names: Vec<String> = (0..layers.len()).map(|number| format!("blobs/sha256/{number}")).collect();
    let settings = json!({"architecture": "amd64", "config": {"Env": variables}}).to_string();
    let mut shared: Vec<(&str, &[u8])> =
        names.iter().zip(layers).map(|(name, layer)| (name.as_str(), &layer[..])).collect();
    shared.push(("blobs/sha256/c", settings.as_bytes()));
    let docker = json!([{"Config": "blobs/sha256/c", "RepoTags": null, "Layers": names}]).to_string();
    let digests = Vec::from_iter((0..layers.len()).map(|number| json!({"digest": format!("sha256:{number}")})));
    let manifest = json!({"schemaVersion": 2, "config": {"digest": "sha256:c"}, "layers": digests}).to_string();
    let index =
        json!({"schemaVersion": 2, "manifests": [{"digest": "sha256:other"}, {"digest": "sha256:m"}]}).to_string();
    let oci: [(&str, &[u8]); 3] =
        [("oci-layout", b"{}"), ("index.json", index.as_bytes()), ("blobs/sha256/m", manifest.as_bytes())];
    [tar(&[&shared[..], &[("manifest.json", docker.as_bytes())]].concat()), tar(&[&shared[..], &oci].concat())]
}

#[test]
fn an_images_later_layers_replace_and_delete_files() {
    let [old, cut, kept, new] =
        [cuda_library(&[60]), cuda_library(&[70])[..100].into(), cuda_library(&[80]), cuda_library(&[90])];
    let lower = tar(&[("app/gone.so", &cut), ("app/kept.so", &kept), ("app/new.so", &old), ("opt/old/a.so", &old)]);
    let upper = tar(&[("app/.wh.gone.so", b""), ("app/new.so", &new), ("opt/b.so", &new), ("opt/.wh..wh..opq", b"")]);
    for image in images(&[gzip(&lower), gzip(&tar(&[])), zstd(&upper)], &[]) {
        assert_lists(&image, "sm_80 sm_90");
    }
    let [docker, _] = images(&[lower[..600].into()], &[]);
    targets(&docker, &[]).fails(2, &["layer 1", "cut or damaged"]);
}

#[test]
fn an_images_programs_count_under_any_name_and_its_caches_do_not() {
    let program = |capability| lib("program").code(&[capability]).build();
    let lower = tar(&[
        ("opt/cuda-app/serve-1.2", &program(80)),
        ("opt/now", b"->cuda-app"),
        ("root/.cache/uv/old.so", &program(60)),
    ]);
    let upper = tar(&[("opt/now/more.bin", &program(90))]);
    let [image, _] = images(&[lower, upper], &[]);
    let libraries = targets(&image, &["--json"]).json()["libraries"].clone();
    let members =
        Vec::from_iter(libraries.as_array().unwrap().iter().map(|library| library["member"].as_str().unwrap()));
    assert_eq!(members, ["/opt/cuda-app/more.bin", "/opt/cuda-app/serve-1.2"]);
}

#[test]
fn an_images_packages_find_its_own_libraries_by_its_own_variables() {
    let env = Env::new();
    env.install("acme 1.0", &[lib("acme/_C.so").code(&[80]).needs("libcublas.so.12 libcuda.so.1")]);
    let members = ["acme/_C.so", "acme-1.0.dist-info/METADATA", "acme-1.0.dist-info/RECORD"];
    let files =
        members.map(|member| (format!("usr/lib/python3/dist-packages/{member}"), fs::read(env.path(member)).unwrap()));
    let packages = tar(&files.each_ref().map(|(name, bytes)| (name.as_str(), &bytes[..])));
    let toolkit =
        tar(&[("opt/k-12/libcublas.so.12", &lib("libcublas.so.12").code(&[80]).build()), ("opt/k", b"->/opt/k-12")]);
    let problems = |variables: &[&str]| {
        let [image, _] = images(&[toolkit.clone(), packages.clone()], variables);
        env.scratch.write("image.tar", image);
        problems_of(&env.scratch.whichgpu(&["check", "image.tar", "--gpu=sm_80", "--json"]).run())
    };
    assert_eq!(problems(&["LD_LIBRARY_PATH=/opt/k"]), [""; 0]);
    assert_eq!(problems(&[]), ["warning missing-library acme"]);
}
