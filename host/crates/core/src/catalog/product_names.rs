//! From a product's name to its chip, for text that gives nothing else.

use crate::model::names::{Arch, Vendor};

/// Tools differ in whether they print these.
const BRANDS: &str = "agx ati corporation geforce gpu igx instinct jetson r radeon tesla tm";
/// After the model, these start the name of a variant, which the driver may not mention.
const VARIANTS: &str =
    "developer engineering graphics industrial laptop mac max mobile module oem refresh rev series v2 with";

/// No product's name is longer, and each member of a list costs a search.
const LONGEST_NAME: usize = 160;

/// One vendor's names.
#[derive(Clone)]
pub struct ProductNames {
    vendor: Vendor,
    entries: Vec<Entry>,
}

#[derive(Clone)]
struct Entry {
    name: Name,
    /// None where the chip is unknown, which leaves the name unsettled whatever other entries say.
    chip: Option<Arch>,
}

/// In lower case, without brands, spaces or punctuation.
#[derive(Clone)]
struct Name {
    whole: String,
    /// Without what marks a variant.
    model: String,
}

impl ProductNames {
    pub fn new(vendor: &Vendor) -> Self {
        Self { vendor: vendor.clone(), entries: Vec::new() }
    }

    /// `text` is one name or a list of them.
    pub fn add(&mut self, text: &str, chip: Option<&Arch>) {
        let text = without_code_name(text);
        let mut names = Vec::from_iter(Name::read(text, &self.vendor));
        if text.contains('/') {
            names.extend(members_of_list(text).iter().filter_map(|member| Name::read(member, &self.vendor)));
            // Without a number it is a range, as in `Radeon Pro/Radeon Instinct`.
            names.retain(|name| has_digit(&name.model));
        }
        self.entries.extend(names.into_iter().map(|name| Entry { name, chip: chip.cloned() }));
    }

    /// None unless every product that `text` can mean has the same chip.
    pub fn chip(&self, text: &str) -> Option<Arch> {
        let text = without_code_name(text.trim());
        if let Some(card) = host_of_virtual_gpu(text) {
            return self.chip(card);
        }
        let wanted = Name::read(text, &self.vendor).filter(|_| text.len() <= LONGEST_NAME)?;
        if text.ends_with("...") || text.ends_with('…') {
            // Cut before its number, it could as well be a product that is in no table.
            return sole(self.chips_of(|name| has_digit(&wanted.whole) && name.whole.starts_with(&wanted.whole)));
        }
        let exact = self.chips_of(|name| name.whole == wanted.whole || name.model == wanted.whole);
        if !exact.is_empty() {
            sole(exact)
        } else if text.contains('/') {
            sole(members_of_list(text).iter().map(|member| self.chip(member)).collect())
        } else {
            sole(self.chips_of(|name| name.model == wanted.model))
        }
    }

    fn chips_of(&self, fits: impl Fn(&Name) -> bool) -> Vec<Option<Arch>> {
        self.entries.iter().filter(|entry| fits(&entry.name)).map(|entry| entry.chip.clone()).collect()
    }
}

impl Name {
    /// None for what vendors call chip after chip, such as `Intel(R) HD Graphics`.
    fn read(text: &str, vendor: &Vendor) -> Option<Self> {
        let text = text.to_ascii_lowercase().replace(" gb ", "gb ");
        let is_telling = |word: &&str| !word.is_empty() && *word != vendor.as_str() && !is_among(word, BRANDS);
        let words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(is_telling).collect();
        let number = words.iter().position(|word| has_digit(word) && !is_memory_size(word));
        if number.is_none() && (words.is_empty() || words.iter().any(|word| is_among(word, "graphics series"))) {
            return None;
        }
        let after_model = number.unwrap_or(0) + 1..words.len();
        let model_length = after_model.into_iter().find(|&at| is_variant(words[at])).unwrap_or(words.len());
        Some(Self { whole: words.concat(), model: words[..model_length].concat() })
    }
}

fn sole(mut chips: Vec<Option<Arch>>) -> Option<Arch> {
    chips.dedup();
    if chips.len() == 1 { chips.remove(0) } else { None }
}

fn has_digit(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
}

fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|listed| listed == word)
}

fn is_variant(word: &str) -> bool {
    is_among(word, VARIANTS) || is_memory_size(word)
}

fn is_memory_size(word: &str) -> bool {
    word.to_ascii_lowercase().strip_suffix("gb").is_some_and(|size| size.parse::<u32>().is_ok())
}

/// NVIDIA calls a share of a T4 `GRID T4-16Q`.
fn host_of_virtual_gpu(text: &str) -> Option<&str> {
    let (card, profile) = text.rsplit_once('-')?;
    profile.strip_suffix(['A', 'B', 'C', 'Q'])?.parse::<u8>().ok()?;
    Some(card.strip_prefix("GRID ").unwrap_or(card))
}

/// pci.ids writes `Navi 48 [Radeon AI PRO R9700]`.
fn without_code_name(text: &str) -> &str {
    let bracketed = text.rsplit_once('[').map(|(_, product)| product.trim_end_matches(']'));
    bracketed.filter(|product| !is_memory_size(product)).unwrap_or(text)
}

/// In `Radeon RX 7600/7700S / PRO W7600`, a member that starts with its number continues the series before it.
fn members_of_list(list: &str) -> Vec<String> {
    let is_number = |word: &str| word.bytes().filter(u8::is_ascii_digit).count() >= 2;
    let mut series = String::new();
    let mut members = Vec::new();
    for member in list.split('/') {
        let words: Vec<&str> = member.split_whitespace().collect();
        match words.first() {
            Some(word) if is_memory_size(word) => {}
            Some(word) if is_number(word) => members.push(format!("{series} {member}")),
            _ => {
                series = words.into_iter().take_while(|word| !is_number(word)).collect::<Vec<_>>().join(" ");
                members.push(member.into());
            }
        }
    }
    members
}
