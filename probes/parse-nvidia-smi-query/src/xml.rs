//! The XML form: a `gpu` element for each GPU in `nvidia_smi_log`.

use xmlparser::{ElementEnd, Token, Tokenizer};

use crate::{Card, Log, is_lost};

const ROOT: &str = "<nvidia_smi_log>";
const END: &str = "</nvidia_smi_log>";
const GPU: &str = "<gpu id=";

/// None if `text` is not such a report.
pub fn read(text: &str) -> Option<Log<'_>> {
    let (root, end) = (text.find(ROOT), text.rfind(END));
    root.or(end)?;
    let mut log = Log { headless: root.is_none(), cut_short: end < text.rfind(ROOT), ..Log::default() };
    if let Some(root) = root {
        visit(&text[root..], &mut |path, value| match path {
            [_, "driver_version" | "kmd_version"] => log.driver = Some(value),
            [_, "attached_gpus"] => log.attached = Some(value),
            _ => {}
        });
    }
    // Each GPU is read apart: the tool does not escape its processes' names, which can spoil what follows.
    log.cards = text.match_indices(GPU).map(|(start, _)| card(&text[start..])).collect();
    Some(log)
}

fn card(element: &str) -> Card<'_> {
    let mut card = Card::default();
    let mut has_slice = false;
    visit(element, &mut |path, value| match path {
        _ if is_lost(value) => card.lost = card.lost.or(Some(value)),
        ["gpu", "id"] => card.bus_id = Some(value),
        ["gpu", "product_brand"] => card.brand = Some(value),
        ["gpu", "product_name"] => card.name = Some(value),
        ["gpu", "uuid"] => card.uuid = Some(value),
        ["gpu", "pci", "pci_device_id"] => card.ids = Some(value),
        ["gpu", "fb_memory_usage", "total"] => card.memory = Some(value),
        ["gpu", "fabric", "state"] => card.fabric_state = Some(value),
        ["gpu", "mig_mode", "current_mig"] => card.mig_mode = Some(value),
        ["gpu", "mig_devices"] => card.has_no_slice = !has_slice && ["", "None"].contains(&value),
        ["gpu", "mig_devices", _] => has_slice = true,
        _ => {}
    });
    card
}

/// Calls `found` with the path and value of each attribute and each closed element's text in the
/// element that `text` starts with, up to the next GPU or the first flaw.
fn visit<'a>(text: &'a str, found: &mut dyn FnMut(&[&str], &'a str)) {
    let next_gpu = text[1..].find(GPU).map_or(text.len(), |offset| offset + 1);
    let mut path = Vec::new();
    let mut content = "";
    for token in Tokenizer::from_fragment(text, 0..next_gpu).map_while(Result::ok) {
        match token {
            Token::ElementStart { local, .. } => {
                path.push(local.as_str());
                content = "";
            }
            Token::Attribute { local, value, .. } => {
                path.push(local.as_str());
                found(&path, value.as_str());
                path.pop();
            }
            Token::Text { text } => content = text.as_str().trim_ascii(),
            Token::ElementEnd { end: ElementEnd::Close(..) | ElementEnd::Empty, .. } => {
                found(&path, content);
                path.pop();
                if path.is_empty() {
                    return;
                }
            }
            _ => {}
        }
    }
}
