//! `/proc/driver/nvidia`: each GPU that the driver accepted, and which `/dev/nvidiaN` is its own.

use std::collections::BTreeSet;

use whichgpu_probe::{Evidence, Failure, FailureKind, Fields, Findings, Gpu, pci, sections};

whichgpu_probe::export!(parse);

const CONTROL: &str = "/dev/nvidiactl";
/// The first CUDA program runs this, which makes the device files that are missing.
const DEVICE_MAKER: &str = "/usr/bin/nvidia-modprobe";
/// Where Orin's display controller claims to be. It is no GPU, and not on the bus.
const NOWHERE: &str = "0000:00:00.0";

pub fn parse(evidence: &Evidence) -> Result<Findings, Failure> {
    if evidence.files.is_empty() {
        return pasted(evidence);
    }
    let mut records = Vec::new();
    for file in &evidence.files {
        let Some(folder) = file.path.strip_suffix("/information").filter(|folder| !folder.ends_with(NOWHERE)) else {
            continue;
        };
        let unread =
            |why: &str| Failure::new(FailureKind::Unreadable, format!("cannot read {folder}/information: {why}"));
        records.push(match file.text.as_ref().map(|text| Fields::from_lines(text, ':')) {
            Ok(fields)
                if fields.get("Bus Location").is_some()
                    && file.text.as_ref().is_ok_and(|text| text.ends_with('\n')) =>
            {
                Ok(fields)
            }
            Ok(_) => Err(unread("it is empty or cut short, as when the GPU does not wake")),
            Err(failure) => Err(unread(&failure.message)),
        });
    }
    let nodes = Nodes::new(evidence, &records);
    let mut findings = Findings::collect(records.iter().map(|record| match record {
        Ok(fields) => Ok(nodes.test(gpu(fields), fields)),
        Err(failure) => Err(failure.clone()),
    }))?;
    if let Some(trouble) = nodes.unsettled_start() {
        findings = findings.may_not_start(trouble);
    }
    Ok(findings)
}

/// `cat gpus/*/information`
fn pasted(evidence: &Evidence) -> Result<Findings, Failure> {
    let records: Vec<Fields> = sections(&evidence.stdout, |line| line.starts_with("Model:"))
        .map(|text| Fields::from_lines(text, ':'))
        .collect();
    if !records.iter().any(|fields| fields.raw("IRQ").is_some() && fields.raw("Video BIOS").is_some()) {
        return Err(evidence.refusal("NVIDIA's `information` file", &[]));
    }
    let lacks_its_head = evidence.stdout.matches("Bus Location:").count() > records.len();
    let lacks_its_end = records.iter().any(|fields| address(fields).is_none());
    let (mut gpus, mut seen) = (Vec::new(), BTreeSet::new());
    for gpu in records.iter().map(gpu) {
        if gpu.pci.is_none() || seen.insert(gpu.pci.clone()) {
            gpus.push(gpu);
        }
    }
    let has_repeats = gpus.len() < records.len();
    Findings::new(gpus).several_outputs_if(has_repeats).headless_if(lacks_its_head)?.cut_short_if(lacks_its_end)
}

fn gpu(fields: &Fields) -> Gpu {
    let is_excluded = [fields.get("GPU Excluded"), fields.get("Blacklisted")].contains(&Some("Yes"));
    let exclusion = Failure::new(FailureKind::NoDevice, "the driver is set to exclude it")
        .with_hint("take it out of the nvidia module's NVreg_ExcludedGpus");
    Gpu {
        name: fields.text("Model").filter(|name| name != "Unknown"),
        pci: address(fields),
        // Question marks stand in for it until the GPU's first use.
        uuid: fields.text("GPU UUID").filter(|uuid| !uuid.contains('?')),
        unreachable: is_excluded.then_some(exclusion),
        ..Gpu::new("nvidia")
    }
}

fn address(fields: &Fields) -> Option<String> {
    pci::parse_address(fields.get("Bus Location")?)
}

fn own_node(fields: &Fields) -> Option<String> {
    Some(format!("/dev/nvidia{}", fields.number::<u8>("Device Minor")?))
}

/// The device files as a whole.
struct Nodes<'a> {
    evidence: &'a Evidence,
    cards: usize,
    /// No program that starts would add one.
    are_final: bool,
    /// A host on which no program has used the driver since it booted.
    await_first_use: bool,
    /// None where the driver's parameters were not read.
    may_be_made: Option<bool>,
    has_maker: bool,
}

impl<'a> Nodes<'a> {
    fn new(evidence: &'a Evidence, records: &[Result<Fields, Failure>]) -> Self {
        let parameters = evidence.files.iter().find(|file| file.path.ends_with("/params"));
        let parameters =
            Fields::from_lines(parameters.and_then(|file| file.text.as_deref().ok()).unwrap_or_default(), ':');
        let stated = parameters.get("ModifyDeviceFiles").map(|value| value != "0");
        let may_be_made = stated != Some(false);
        let has_maker = evidence.has_device(DEVICE_MAKER);
        let has_none = evidence.numbered_devices("/dev/nvidia").is_empty();
        let mut own_nodes = records.iter().flatten().filter_map(own_node);
        let has_all = evidence.has_device(CONTROL) && own_nodes.all(|node| evidence.has_device(&node));
        Self {
            evidence,
            cards: records.len(),
            // Where there is none at all, the maker may lie elsewhere, or root may make them itself.
            are_final: has_all || !may_be_made || !(has_maker || has_none),
            await_first_use: has_none && may_be_made && has_maker,
            may_be_made: stated,
            has_maker,
        }
    }

    fn test(&self, mut gpu: Gpu, fields: &Fields) -> Gpu {
        let evidence = self.evidence;
        if self.await_first_use || evidence.devices.is_empty() {
            return gpu;
        }
        let own = own_node(fields);
        let own_trouble = match &own {
            Some(node) => evidence.device_trouble(node),
            None => evidence.nvidia_node_trouble(self.cards),
        };
        gpu.unreachable = gpu.unreachable.or(evidence.device_trouble(CONTROL)).or(own_trouble);
        if gpu.unreachable.is_none() {
            gpu = self.test_start(gpu, own.as_deref());
        }
        match own {
            Some(node) if self.are_final => gpu.with_own_device(&node),
            _ => gpu,
        }
    }

    /// Why CUDA's device is missing and may stay so. Root may still make it, or a maker that lies elsewhere.
    fn unsettled_start(&self) -> Option<Failure> {
        let has_parameters = self.evidence.files.iter().any(|file| file.path.ends_with("/params"));
        let will_be_made = self.may_be_made == Some(true) && self.has_maker;
        if has_parameters && !will_be_made && self.may_be_made != Some(false) {
            self.evidence.nvidia_memory_trouble()
        } else {
            None
        }
    }

    fn test_start(&self, gpu: Gpu, own: Option<&str>) -> Gpu {
        if let Some(trouble) = self.evidence.why_cuda_cannot_start(self.may_be_made == Some(false)) {
            return gpu.cannot_start(trouble);
        }
        match own.and_then(|node| self.evidence.renaming_trouble(node)) {
            Some(trouble) => gpu.may_not_start(trouble),
            None => gpu,
        }
    }
}
