//! `rocm-smi`: labelled values for each card, with the same labels in text, CSV and JSON.

use std::collections::BTreeMap;

use whichgpu_probe::{Evidence, Failure, Fields, Findings, Gpu, Temperature, amd, csv, hex, json, pci, preamble};

whichgpu_probe::export!(parse);

const COMPLAINTS: [&str; 3] = ["Driver not initialized", "No JSON data to report", "ERROR"];
const BANNER: &str = "ROCm System Management Interface";
const END: &str = "End of ROCm SMI Log";
const NO_GPU: &str = "No AMD GPUs specified";

/// By the tool's own index, in numeric order.
type Cards<'a> = BTreeMap<u32, Fields<'a>>;

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let text = &evidence.stdout;
    let documents = json::documents_with(text, &["\"card"])?;
    let mut cards = json_cards(&documents);
    let (banners, ends) = (text.matches(BANNER).count(), text.matches(END).count());
    let mut cut_short = banners > ends;
    let mut headless = false;
    if let Some(table) = csv::table(text, "device", |name| card_index(name).is_some()) {
        cards.extend(table.rows.into_iter().filter_map(|row| Some((card_index(row.get("device")?)?, row))));
        cut_short |= table.cut_short;
    }
    if cards.is_empty() {
        cards = text_cards(text);
        // With neither a banner nor a rule, it is what `grep` picked out.
        let above_cards = preamble(text, |line| line.starts_with("GPU["));
        let has_rules = text.lines().any(|line| line.trim_ascii().starts_with("====="));
        headless = banners < ends || (has_rules && !above_cards.contains(BANNER) && !cards.is_empty());
    }
    if cards.is_empty() && !text.contains(NO_GPU) && !evidence.stderr.contains(NO_GPU) {
        return Err(evidence.refusal("rocm-smi --showproductname", &COMPLAINTS));
    }

    let findings = Findings::collect(cards.values().map(|card| gpu(card, evidence)))?;
    findings.several_outputs_if(cards.values().any(is_two_cards)).headless_if(headless)?.cut_short_if(cut_short)
}

/// Several runs on one machine add up, and never disagree on these.
fn is_two_cards(card: &Fields) -> bool {
    ["Card Model", "GFX Version", "PCI Bus"].iter().any(|wanted| {
        let first = card.raw(wanted);
        card.iter().any(|(label, value)| label.eq_ignore_ascii_case(wanted) && Some(value) != first)
    })
}

fn card_index(name: &str) -> Option<u32> {
    name.strip_prefix("card")?.parse().ok()
}

fn json_cards(documents: &[json::Value]) -> Cards<'_> {
    let members = documents.iter().filter_map(json::Value::as_object).flatten();
    members.filter_map(|(name, card)| Some((card_index(name)?, json::fields(card)))).collect()
}

/// `GPU[0] : Card Series: Navi 31`, grouped by topic rather than by card.
fn text_cards(text: &str) -> Cards<'_> {
    let mut cards: BTreeMap<u32, Vec<(&str, &str)>> = BTreeMap::new();
    for line in text.lines() {
        let field = || {
            let (index, rest) = line.trim_start().strip_prefix("GPU[")?.split_once(']')?;
            let (label, value) = rest.trim_start().strip_prefix(':')?.split_once(':')?;
            Some((index.parse().ok()?, (label.trim(), value.trim())))
        };
        if let Some((index, field)) = field().filter(|(_, (label, _))| !is_aside(label)) {
            cards.entry(index).or_default().push(field);
        }
    }
    cards.into_iter().map(|(index, fields)| (index, fields.into_iter().collect())).collect()
}

/// Lines that stand beside other layouts: `--showtopo` inside PyTorch's report, and a failed
/// library call such as `get_power_cap, Not supported` above the concise table.
fn is_aside(label: &str) -> bool {
    label.starts_with("(Topology)") || label.contains(", ")
}

fn gpu(card: &Fields, evidence: &Evidence) -> Result<Gpu, Failure> {
    let vendor = amd::vendor(card.get("Card Vendor"), evidence)?;
    // Before the gfx name was added, the model was the subsystem's id.
    let model = card.raw("GFX Version").and(card.number("Card Model"));
    let temperature = |(label, reading): (&str, &str)| {
        Temperature::parse(label.strip_prefix("Temperature (Sensor ")?.strip_suffix(") (C)")?, reading)
    };
    Ok(Gpu {
        vendor: vendor.into(),
        name: card.text("Card Series").filter(|name| !name.starts_with("0x")),
        pci: card.get("PCI Bus").and_then(pci::parse_address),
        device_id: card.number("Device ID").or(card.number("GPU ID")).or(model),
        uuid: card.get("Unique ID").and_then(hex).and_then(amd::uuid),
        memory_bytes: card.number("VRAM Total Memory (B)"),
        rank: card.number("Node ID"),
        temperatures: card.iter().filter_map(temperature).collect(),
        ..Gpu::amd(card.get("GFX Version").map(amd::correct_smi_name).as_deref())
    }
    .with_pci_revision(card.number("Device Rev")))
}
