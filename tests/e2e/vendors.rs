//! A fifth vendor, added by drop-ins alone.

use crate::support::*;

const ROW: &str = r#"
[[vendor]]
name = "mthreads"
pci_ids = [0x1ed5]
arch_prefix = "mp_"
masks = [{ variable = "MUSA_VISIBLE_DEVICES" }]
build_variables = [{ name = "MUSA_ARCHS", separator = " " }, { name = "MUSA_NUMBERS", spelling = "number" }]
hint = "install mt-list"
"#;
const DEVICES: &str = "
[[device]]
vendor = 'mthreads'
id = 0x0201
chip = 'mp_21'
[[device]]
vendor = 'mthreads'
id = 0x0327
chip = 'mp_22'
";
const STEP: &str = r"
[[step]]
name = 'mt-list'
probe = 'pattern'
vendors = ['mthreads']
command = ['mt-list']
settings.regex = '^(?<pci>\S+) (?<device_id>\w+)$'
";

/// An AMD card and these of the fifth vendor's, with a tool that obeys the vendor's mask.
fn beside_an_amd_card(catalog: &str, cards: &[(&str, &str)]) -> Scratch {
    let scratch = Scratch::new();
    scratch.unpack("rx7600-with-override");
    for (address, id) in cards {
        let folder = format!("root/sys/bus/pci/devices/{address}");
        for (name, text) in [("class", "0x030200"), ("vendor", "0x1ed5"), ("device", id)] {
            scratch.write(&format!("{folder}/{name}"), format!("{text}\n"));
        }
        scratch.link(&format!("{folder}/driver"), "../../../bus/pci/drivers/mtgpu");
    }
    let list = scratch.write("list", cards.iter().map(|(address, id)| format!("{address} {id}\n")).collect::<String>());
    let only = "sed -n $((MUSA_VISIBLE_DEVICES + 1))p";
    scratch.script("bin/mt-list", &format!("if [ $MUSA_VISIBLE_DEVICES ]; then {only} {list}; else cat {list}; fi"));
    scratch.write("config/catalog.d/mthreads.toml", catalog);
    scratch.write("config/policy.d/mthreads.toml", STEP);
    scratch
}

const TWO_CARDS: [(&str, &str); 2] = [("0000:41:00.0", "0x0201"), ("0000:42:00.0", "0x0327")];

fn ask(scratch: &Scratch, args: &[&str]) -> Ran {
    scratch.on_unpacked(&[], &[&[BINARY], args].concat()).run()
}

#[test]
fn its_step_runs_and_its_build_variables_are_printed_with_bwrap() {
    let scratch = beside_an_amd_card(&[ROW, DEVICES].concat(), &TWO_CARDS);
    ask(&scratch, &["arch", "--all"]).prints("gfx1102\nmp_21\nmp_22\n");
    assert_eq!(ask(&scratch, &["--json"]).json()["gpus"][1]["source"], "mt-list");
    let variables = ask(&scratch, &["env"]).succeeds().stdout;
    let script = format!("{variables}echo \"$GPU_TARGETS|$MUSA_ARCHS|$MUSA_NUMBERS\"");
    scratch.system("sh", &["-c", &script]).run().prints("gfx1102|mp_21 mp_22|21;22\n");
}

#[test]
fn its_mask_is_removed_for_its_tool_applied_once_and_recorded_with_bwrap() {
    let scratch = beside_an_amd_card(&[ROW, DEVICES].concat(), &TWO_CARDS);
    let masked = |value: &str, args: &[&str]| {
        ask(&scratch, &[args, &["--env", &format!("MUSA_VISIBLE_DEVICES={value}")]].concat())
    };
    let report = masked("1", &["--json", "--vendor", "mthreads"]).json();
    assert_eq!([&report["gpus"][0]["state"], &report["gpus"][1]["state"]], ["masked", "usable"]);
    masked("", &["arch", "--vendor", "mthreads"]).fails(1, &["hidden by MUSA_VISIBLE_DEVICES"]);
    masked("all", &["arch", "--all"]).prints_and_warns("gfx1102\nmp_21\nmp_22\n", &["is set but not applied"]);

    scratch.write("recording.json", masked("1", &["capture"]).succeeds().stdout);
    let replayed = scratch.whichgpu(&["arch", "--all", "--from", "recording.json"]).run();
    replayed.prints_and_warns("gfx1102\nmp_22\n", &["order, which is unknown"]);
}

#[test]
fn the_bus_shows_its_cards_without_any_tool_and_spares_its_step_where_there_are_none() {
    let scratch = beside_an_amd_card(&[ROW, DEVICES].concat(), &TWO_CARDS);
    scratch.whichgpu(&["arch", "--all", "--root", "root"]).run().prints("gfx1102\nmp_21\nmp_22\n");
    let scratch = beside_an_amd_card(ROW, &[]);
    let step = scratch.whichgpu(&["explain", "--json", "--root", "root"]).run().step("mt-list");
    assert_eq!(step["message"], "skipped: the inventory lists no mthreads GPU");
}

#[test]
fn a_card_in_no_table_gets_its_vendors_hint_or_the_fallbacks_name() {
    let scratch = beside_an_amd_card(ROW, &TWO_CARDS[..1]);
    let mut arch = scratch.whichgpu(&["arch", "--vendor", "mthreads", "--root", "root"]);
    arch.run().fails(3, &["mthreads device 0x0201", "hint: install mt-list"]);
    arch.env("WHICHGPU_FALLBACK_ARCH", "mp_31").run().prints("mp_31\n");
}

#[test]
fn without_a_row_its_step_still_runs_and_its_tool_obeys_its_own_mask_with_bwrap() {
    let scratch = beside_an_amd_card(DEVICES, &TWO_CARDS);
    ask(&scratch, &["arch", "--all"]).prints("gfx1102\nmp_21\nmp_22\n");
    ask(&scratch, &["arch", "--all", "--env", "MUSA_VISIBLE_DEVICES=1"]).prints("gfx1102\nmp_22\n");
}

#[test]
fn an_inventory_that_is_older_than_the_row_cannot_rule_it_out_with_bwrap() {
    let scratch = beside_an_amd_card(&[ROW, DEVICES].concat(), &TWO_CARDS);
    let old = std::fs::read(repository("tests/released/dcec1c8/replaced-probe/probes/pci-sysfs.wasm")).unwrap();
    scratch.write("config/probes/pci-sysfs.wasm", old);
    ask(&scratch, &["arch", "--all"]).prints_and_warns("gfx1102\nmp_21\nmp_22\n", &["newer built-in pci-sysfs"]);
}

#[test]
fn a_fork_whose_names_are_like_amds_keeps_its_own_vendor_and_mask() {
    let scratch = Scratch::without_sysfs();
    scratch.tool("lister", "gfx928\ngfx928\n");
    scratch.write(
        "config/catalog.d/fork.toml",
        "[[vendor]]\nname = 'fork'\narch_prefix = 'gfx'\nmasks = [{ variable = 'FORK' }]",
    );
    let ask = |keys: &str, command: &[&str]| {
        let step =
            "[[step]]\nname = 'lister'\nprobe = 'pattern'\ncommand = ['lister']\nsettings.regex = '(?<arch>gfx.*)'\n";
        scratch.write("config/policy.d/fork.toml", format!("{step}{keys}"));
        scratch.whichgpu(command).env("FORK", "1").run()
    };
    ask("vendors = ['fork']", &["vendor"]).prints("fork\n");
    ask("vendors = ['fork']", &["arch", "--all"]).prints("gfx928\n");
    ask("vendors = ['nvidia']", &["vendor"]).prints("amd\n");
    ask("vendors = ['fork']\nsettings.vendor = 'frok'", &["vendor"]).prints_and_warns("frok\n", &["is for fork"]);
}
