//! Each case's setting `bug` chooses the one bug that can fire. No case comes near its bug.

use std::hint::black_box;

use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, json, pci, sections};

whichgpu_probe::export!(parse);

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let bug = evidence.setting("bug").unwrap_or_default();
    if bug == "json" {
        return json_fields(&evidence.stdout);
    }
    if bug == "status-and-stderr" && evidence.status == Some(18) {
        assert!(!evidence.stderr.contains("library mismatch"), "planted");
    }
    let text = evidence.stdout.as_str();
    if bug == "first-line" && !text.starts_with("Card ") {
        return Ok(Findings::new(Vec::new()));
    }
    let mut gpus: Vec<Gpu> = Vec::new();
    for card in sections(text, |line| line.starts_with("Card ")) {
        let card = Fields::from_lines(card, ':');
        match bug {
            "keyword-and-range" => keyword_and_range(&card),
            "division" => division(&card),
            "five-conditions" => five_conditions(&card),
            "five-without-branches" => five_without_branches(&card),
            _ => {}
        }
        let carried_over = gpus.last().filter(|_| bug == "carry-over").and_then(|gpu| gpu.name.clone());
        gpus.push(Gpu {
            name: card.text("Product").or(carried_over),
            pci: card.get("Bus").and_then(pci::parse_address),
            device_id: card.number("Device"),
            ..Gpu::amd(card.get("Target"))
        });
    }
    if gpus.is_empty() {
        return Err(evidence.refusal("the tool", &["error:"]));
    }
    Findings::new(gpus).cut_short_if(evidence.setting("end").is_some_and(|mark| !text.contains(mark)))
}

fn keyword_and_range(card: &Fields) {
    if card.get("Product").is_some_and(|name| name.contains("Engineering Sample")) {
        assert!(!card.number("Device").is_some_and(|id: u16| (0x75a0..0x75a8).contains(&id)), "planted");
    }
}

fn division(card: &Fields) {
    let memory: u64 = card.number("Memory").unwrap_or(0);
    if let Some(partitions) = card.number::<u64>("Memory Partitions") {
        black_box(memory / partitions);
    }
}

fn five_conditions(card: &Fields) {
    if card.get("Compute Mode") == Some("CPX")
        && card.number("Dies") == Some(6_u32)
        && card.get("ECC").is_some_and(|state| state.eq_ignore_ascii_case("pending"))
        && card.number("Memory").is_some_and(|mib: u64| (196_000..197_000).contains(&mib))
        && card.get("Target").is_some_and(|target| target.starts_with("gfx950"))
    {
        panic!("planted");
    }
}

/// The compiler joins these without a branch between them.
fn five_without_branches(card: &Fields) {
    let [lanes, width, clock, power, fan] =
        ["Lanes", "Bus Width", "Clock", "Power Cap", "Fan"].map(|label| card.number::<u32>(label).unwrap_or(0));
    let is_met = (lanes == 16) & (width == 8192) & (2100..2200).contains(&clock) & (power == 750) & (fan == 33);
    assert!(!is_met, "planted");
}

fn json_fields(text: &str) -> Result<Findings, Failure> {
    let document: json::Value =
        text.parse().map_err(|_| Failure::new(FailureKind::Unrecognized, "this is not JSON"))?;
    let cards = document["cards"].as_array().ok_or(Failure::new(FailureKind::Unrecognized, "there are no cards"))?;
    for card in cards.iter().filter(|card| card["function"] == "virtual") {
        assert!(card["parent_slot"].as_u64().is_none_or(|slot| slot != 4711), "planted");
    }
    Ok(Findings::new(cards.iter().map(|card| Gpu::amd(card["target"].as_str())).collect()))
}
