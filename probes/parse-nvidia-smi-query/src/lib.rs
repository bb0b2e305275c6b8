//! `nvidia-smi -q`, and the same report as XML. Neither has a compute capability; the device id names the chip.

mod text;
mod xml;

use whichgpu_probe::{Evidence, Failure, FailureKind, Findings, Gpu, hex, number, nvidia, pci, without_repeats_by};

whichgpu_probe::export!(parse);

/// What stands in place of any value of a GPU that no longer answers.
const LOST: [&str; 2] = ["GPU is lost", "GPU requires reset"];
/// A broken fan gives this too, so it counts only in place of the name.
const ERROR: &str = "Unknown Error";

/// The values that both forms give, as they are written.
#[derive(Default)]
struct Log<'a> {
    driver: Option<&'a str>,
    attached: Option<&'a str>,
    cards: Vec<Card<'a>>,
    headless: bool,
    cut_short: bool,
}

#[derive(Default)]
struct Card<'a> {
    bus_id: Option<&'a str>,
    name: Option<&'a str>,
    ids: Option<&'a str>,
    uuid: Option<&'a str>,
    memory: Option<&'a str>,
    brand: Option<&'a str>,
    fabric_state: Option<&'a str>,
    mig_mode: Option<&'a str>,
    /// The report has the whole place for MIG slices, and none stands there.
    has_no_slice: bool,
    /// The first value that is one of `LOST`.
    lost: Option<&'a str>,
}

impl Card<'_> {
    fn is_npu(&self) -> bool {
        [self.name, self.brand, self.uuid].into_iter().flatten().any(nvidia::is_npu)
    }

    /// The words by which the report shows that the GPU no longer answers.
    fn fault(&self) -> Option<&str> {
        self.lost.or(self.name.filter(|name| *name == ERROR))
    }
}

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    let Some(log) = xml::read(&evidence.stdout).or_else(|| text::read(&evidence.stdout)) else {
        return Err(evidence.refusal("nvidia-smi -q", &[]));
    };
    let attached = log.attached.and_then(number::<usize>);
    if log.cards.is_empty() && attached == Some(0) {
        return Err(Failure::new(
            FailureKind::Inconclusive,
            "nvidia-smi sees no GPU, which says nothing of other vendors' GPUs",
        ));
    }

    if log.cards.is_empty()
        && let Some(complaint) = nvidia::complaint(evidence)
    {
        return Err(complaint);
    }

    let mut findings = Findings::new(Vec::new());
    for card in log.cards.iter().filter(|card| !card.is_npu()) {
        if let Some(fault) = card.fault() {
            let warning = format!("nvidia-smi says `{fault}` of {}", card.bus_id.unwrap_or("a GPU"));
            if !findings.warnings.contains(&warning) {
                findings.warnings.push(warning);
            }
        }
        findings.gpus.push(gpu(card, log.driver));
    }
    // `--loop` prints every GPU again, and one may get lost meanwhile.
    findings.gpus = without_repeats_by(findings.gpus, is_same);

    let listed = findings.gpus.len();
    let has_npu = log.cards.iter().any(Card::is_npu);
    if listed == 0 && has_npu {
        return Err(nvidia::only_an_npu());
    }
    // `--id` picks GPUs, so fewer of them do not show a cut.
    if let Some(attached) = attached.filter(|&attached| attached > listed + usize::from(has_npu) && !log.cut_short) {
        findings.warnings.push(format!("the report describes only {listed} of the {attached} attached GPUs"));
    }
    let findings = findings.several_outputs_if(attached.is_some_and(|attached| attached < listed));
    Ok(findings.headless_if(log.headless)?.cut_short_if(log.cut_short || listed == 0)?.with_lost_nvidia_gpus(evidence))
}

fn is_same(one: &Gpu, other: &Gpu) -> bool {
    let fits = one.device_id.is_none() || other.device_id.is_none() || one.device_id == other.device_id;
    one.pci == other.pci && fits
}

fn gpu(card: &Card, driver: Option<&str>) -> Gpu {
    let is_uuid =
        |uuid: &&str| uuid.len() >= 36 && uuid.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    let mebibytes = card.memory.and_then(|total| total.strip_suffix("MiB").or(total.strip_suffix("MB")));
    // From driver 610 a remark follows the number.
    let driver = driver.and_then(|version| version.split(' ').next());
    let mut extra = Vec::from_iter(card.mig_mode.and_then(nvidia::mig_mode));
    if card.has_no_slice && !extra.is_empty() {
        extra.push(nvidia::all_slices_listed());
    }
    Gpu {
        name: card.name.filter(|name| !["", "N/A", ERROR].contains(name) && !is_lost(name)).map(String::from),
        // No GPU has the host bridge's address, so it stands for none.
        pci: card.bus_id.and_then(pci::parse_address).filter(|address| address != "0000:00:00.0"),
        // The vendor's id follows the device's.
        device_id: card.ids.and_then(hex::<u32>).filter(|ids| ids & 0xffff == 0x10de).map(|ids| (ids >> 16) as u16),
        uuid: card.uuid.filter(is_uuid).map(String::from),
        memory_bytes: mebibytes.and_then(number::<u32>).map(|mebibytes| u64::from(mebibytes) << 20),
        driver: driver.filter(|version| version.starts_with(|c: char| c.is_ascii_digit())).map(String::from),
        unreachable: obstacle(card),
        extra,
        ..Gpu::new("nvidia")
    }
}

fn is_lost(value: &str) -> bool {
    LOST.contains(&value.trim_start_matches('[').trim_end_matches(']'))
}

fn obstacle(card: &Card) -> Option<Failure> {
    if let Some(fault) = card.fault() {
        return Some(nvidia::lost(format!("nvidia-smi says `{fault}` of it")));
    }
    nvidia::fabric_trouble(card.fabric_state?)
}
