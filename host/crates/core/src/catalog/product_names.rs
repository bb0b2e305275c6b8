//! From a product's name to its chip, for text that gives nothing else.

use crate::model::{Arch, Vendor};
use crate::text::is_digit;

/// Tools differ in whether they print these.
const BRANDS: &[&str] =
    &["agx", "ati", "corporation", "geforce", "gpu", "igx", "instinct", "jetson", "r", "radeon", "tesla", "tm"];
/// After the model, these start the name of a variant, which the driver may not mention.
const VARIANTS: &[&str] = &[
    "developer",
    "engineering",
    "graphics",
    "industrial",
    "laptop",
    "mac",
    "max",
    "mobile",
    "module",
    "oem",
    "refresh",
    "rev",
    "series",
    "v2",
    "with",
];

/// No product's name is longer, and each member of a list costs a search.
const LONGEST_NAME: usize = 160;

/// One vendor's names.
#[derive(Clone)]
pub struct ProductNames {
    vendor: Vendor,
    /// Each with its chip. An unknown chip leaves the name unsettled, whatever other entries say.
    entries: Vec<(Name, Option<Arch>)>,
}

/// How much of a product's name a person has given.
#[derive(Clone, Copy, PartialEq)]
pub enum Closeness {
    Same,
    /// `H100` for `H100 PCIe`, or `4090` for `RTX 4090`.
    WholeWords,
    /// `MI300` for `MI300X`, or `H100 SXM` for `H100 SXM5`.
    PartOfAWord,
}

/// In lower case, without brands, spaces or punctuation.
#[derive(Clone)]
struct Name {
    whole: String,
    /// Without what marks a variant.
    model: String,
    /// Where each word starts in `whole`.
    starts: Vec<usize>,
    written: String,
}

impl ProductNames {
    pub fn new(vendor: &Vendor) -> Self {
        Self { vendor: vendor.clone(), entries: Vec::new() }
    }

    /// `text` is one name or a list of them.
    pub fn add(&mut self, text: &str, chip: Option<&Arch>) {
        let text = without_code_name(text);
        let is_list = text.contains('/');
        let members = if is_list { members_of_list(text) } else { Vec::new() };
        for spelling in members.iter().map(String::as_str).chain([text]) {
            let Some(name) = Name::read(spelling, &self.vendor) else { continue };
            // A member without a number is a range of products, as in `Radeon Pro/Radeon Instinct`.
            if !is_list || name.model.contains(is_digit) {
                self.entries.push((name, chip.cloned()));
            }
        }
    }

    /// None unless every product that `text` can mean has the same chip.
    pub fn chip(&self, text: &str) -> Option<Arch> {
        let text = without_code_name(text.trim());
        if let Some(card) = host_of_virtual_gpu(text) {
            return self.chip(card);
        }
        if text.len() > LONGEST_NAME {
            return None;
        }
        let wanted = Name::read(text, &self.vendor)?;
        if text.ends_with("...") || text.ends_with('…') {
            // Cut before its number, it could as well be a product that is in no table.
            let has_number = wanted.whole.contains(is_digit);
            return sole(self.chips_of(|name| has_number && name.whole.starts_with(&wanted.whole)));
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

    /// The products that a person may mean by `text`, each with its chip.
    pub fn matching<'a>(&'a self, text: &'a str, closeness: Closeness) -> Vec<(&'a str, Option<Arch>)> {
        let mut products = Vec::new();
        if text.len() <= LONGEST_NAME
            && let Some(wanted) = Name::read(text, &self.vendor)
        {
            for (name, chip) in self.entries.iter().filter(|(name, _)| name.fits(&wanted.whole, closeness)) {
                products.push((name.written.trim(), chip.clone()));
            }
        }
        // The whole name may settle which of those it is, or have more words than any.
        if closeness == Closeness::Same
            && let Some(chip) = self.chip(text)
        {
            let listed = products.into_iter().find(|(_, own)| own.as_ref() == Some(&chip));
            return vec![listed.unwrap_or((text, Some(chip)))];
        }
        products
    }

    fn chips_of(&self, fits: impl Fn(&Name) -> bool) -> Vec<Option<Arch>> {
        self.entries.iter().filter(|(name, _)| fits(name)).map(|(_, chip)| chip.clone()).collect()
    }
}

impl Name {
    /// None for what vendors call chip after chip, such as `Intel(R) HD Graphics`.
    fn read(written: &str, vendor: &Vendor) -> Option<Self> {
        let text = written.to_ascii_lowercase().replace(" gb ", "gb ");
        let mut words: Vec<&str> = text.split(|c: char| !c.is_ascii_alphanumeric()).collect();
        words.retain(|word| !word.is_empty() && *word != vendor.as_str() && !BRANDS.contains(word));
        let number = words.iter().position(|word| word.contains(is_digit) && !is_memory_size(word));
        if number.is_none() && (words.is_empty() || words.contains(&"graphics") || words.contains(&"series")) {
            return None;
        }
        let after_number = number.unwrap_or(0) + 1;
        let variant = words[after_number..].iter().position(|word| VARIANTS.contains(word) || is_memory_size(word));
        let model_length = after_number + variant.unwrap_or(words.len() - after_number);
        let (mut whole, mut starts) = (String::new(), Vec::new());
        for word in &words {
            starts.push(whole.len());
            whole += word;
        }
        Some(Self { whole, model: words[..model_length].concat(), starts, written: written.into() })
    }

    fn fits(&self, wanted: &str, closeness: Closeness) -> bool {
        if closeness == Closeness::Same {
            return self.whole == wanted || self.model == wanted;
        }
        for start in &self.starts {
            let Some(rest) = self.whole[*start..].strip_prefix(wanted) else { continue };
            let ends_a_word = rest.is_empty() || self.starts.contains(&(start + wanted.len()));
            let ends_a_part = wanted.ends_with(is_digit) != rest.starts_with(is_digit) && wanted.contains(is_digit);
            if ends_a_word || (ends_a_part && closeness == Closeness::PartOfAWord) {
                return true;
            }
        }
        false
    }
}

/// The chip that all of them are, if there is one.
fn sole(mut chips: Vec<Option<Arch>>) -> Option<Arch> {
    chips.dedup();
    if chips.len() == 1 { chips.remove(0) } else { None }
}

fn is_model_number(word: &str) -> bool {
    word.matches(is_digit).count() >= 2
}

fn is_memory_size(word: &str) -> bool {
    word.to_ascii_lowercase().strip_suffix("gb").is_some_and(|size| size.parse::<u32>().is_ok())
}

/// NVIDIA calls a share of a T4 `GRID T4-16Q`.
fn host_of_virtual_gpu(text: &str) -> Option<&str> {
    let (card, profile) = text.rsplit_once('-')?;
    profile.to_ascii_uppercase().strip_suffix(['A', 'B', 'C', 'Q'])?.parse::<u8>().ok()?;
    match card.split_once(' ') {
        Some((brand, model)) if brand.eq_ignore_ascii_case("GRID") => Some(model),
        _ => Some(card),
    }
}

/// pci.ids writes `Navi 48 [Radeon AI PRO R9700]`.
fn without_code_name(text: &str) -> &str {
    let Some((_, product)) = text.rsplit_once('[') else { return text };
    let product = product.trim_end_matches(']');
    if is_memory_size(product) { text } else { product }
}

/// In `Radeon RX 7600/7700S / PRO W7600`, a member that starts with its number continues the series before it.
fn members_of_list(list: &str) -> Vec<String> {
    let mut series = String::new();
    let mut members = Vec::new();
    for member in list.split('/') {
        match member.split_whitespace().next() {
            Some(word) if is_memory_size(word) => {}
            Some(word) if is_model_number(word) => members.push(format!("{series} {member}")),
            _ => {
                series = Vec::from_iter(member.split_whitespace().take_while(|word| !is_model_number(word))).join(" ");
                members.push(member.into());
            }
        }
    }
    members
}
