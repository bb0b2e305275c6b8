//! The answer as build systems and clusters want it spelt.
//!
//! Every value is made of checked names, digits and a list's separator, so quoting it is all that a format needs.

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Sh,
    Make,
    Cmake,
    Powershell,
    /// Labels for Kubernetes' Node Feature Discovery
    Nfd,
}

pub fn render(variables: &[(String, String)], format: Format) -> String {
    let mut text = String::new();
    for (name, value) in variables {
        text += &match format {
            Format::Sh if value.contains([';', ' ']) => format!("{name}='{value}'\n"),
            Format::Sh | Format::Nfd | Format::Make => format!("{name}={value}\n"),
            Format::Cmake => format!("set({name} \"{value}\")\n"),
            Format::Powershell => format!("$env:{name} = '{value}'\n"),
        };
    }
    text
}
