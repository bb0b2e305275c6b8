//! What [`export!`](crate::export) does around every parser, so that each can assume clean text.

use crate::{Evidence, Failure, Findings, cuts, prefixes};

type Answer = Result<Findings, Failure>;
type Parser<'a> = &'a dyn Fn(&Evidence) -> Answer;

/// Each costs a call of the parser, and two are enough to refuse the text.
const HOSTS_TO_TRY: usize = 8;

/// Calls `parse` as the exported probe does: without the prefixes that saved output has gained,
/// and without the unfinished last line of output that `parse` calls cut short.
pub fn read(evidence: &Evidence, parse: Parser) -> Answer {
    // A tool that the host ran itself has been through no log.
    if evidence.status.is_some() {
        return read_finished_lines(evidence, parse);
    }
    let answer = read_undecorated(evidence, parse)?.unwrap_or_else(|| read_saved(evidence, parse));
    answer.or_else(|failure| read_without_shared_prefix(evidence, parse).unwrap_or(Err(failure)))
}

fn read_saved(evidence: &Evidence, parse: Parser) -> Answer {
    read_finished_lines(evidence, parse)?.abridged_if(cuts::is_abridged(&evidence.stdout))
}

/// The last resort for a prefix of a form that we do not know. It counts only if the parser then finds GPUs.
fn read_without_shared_prefix(evidence: &Evidence, parse: Parser) -> Option<Answer> {
    let unmarked = prefixes::without_marks(&evidence.stdout);
    let text = unmarked.as_deref().unwrap_or(&evidence.stdout);
    let read = |text: &str| read_saved(&with_stdout(evidence, text), parse);
    let (prefix, findings) = prefixes::without_shared(text)
        .find_map(|(prefix, text)| Some((prefix, read(&text).ok().filter(|found| !found.gpus.is_empty())?)))?;
    let of_others = prefixes::under_like_prefixes(prefix, text);
    if !of_others.trim().is_empty() && is_recognised(&read(&of_others)) {
        return Some(Err(several_hosts(&format!("such as those that begin with `{prefix}`"))));
    }
    Some(Ok(findings))
}

fn several_hosts(how: &str) -> Failure {
    Failure::new("inconclusive", "the output is from several hosts").with_hint(format!("pass one host's lines, {how}"))
}

/// None if there is no prefix, or if what looks like one belongs to the format. The error is final: any
/// further try would read the host with the most lines, and lose the others.
fn read_undecorated(evidence: &Evidence, parse: Parser) -> Result<Option<Answer>, Failure> {
    let recognise = |text: &str| Some(read_saved(&with_stdout(evidence, text), parse)).filter(is_recognised);
    let unmarked = prefixes::without_marks(&evidence.stdout);
    let text = unmarked.as_deref().unwrap_or(&evidence.stdout);
    let hosts = prefixes::by_host(text);
    let (mut untried, mut answers) = (Vec::from_iter(&hosts), Vec::new());
    for _ in 0..HOSTS_TO_TRY {
        let Some(&(host, lines)) = untried.iter().rev().max_by_key(|(_, lines)| lines.len()) else { break };
        match recognise(lines) {
            Some(answer) => {
                answers.push((host, answer));
                untried.retain(|(other, _)| other != host);
            }
            // Many hosts may say the same, as that they lack the tool.
            None => untried.retain(|(_, others)| others != lines),
        }
        if answers.len() > 1 {
            break;
        }
    }
    let is_alone = untried.is_empty() && answers.len() == 1;
    let Some((host, answer)) = answers.into_iter().next() else { return Ok(unmarked.as_deref().and_then(recognise)) };
    if is_alone {
        return Ok(Some(answer));
    }
    match recognise(text) {
        // The parser reads across the labels, which may be the tool's own: `card0: gfx942`.
        Some(Ok(findings)) if !findings.gpus.is_empty() => {
            Ok(Some(Ok(findings.several_outputs_if(hosts.iter().any(|(_, lines)| lines.lines().count() > 1)))))
        }
        _ => Err(several_hosts(&format!("as with `grep -w {host}`"))),
    }
}

fn is_recognised(answer: &Answer) -> bool {
    !answer.as_ref().is_err_and(|failure| matches!(failure.kind.as_str(), "unrecognized" | "bad-setting"))
}

/// Half a name can be another chip's: `gfx1100` is also how `gfx11003` begins.
fn read_finished_lines(evidence: &Evidence, parse: Parser) -> Answer {
    let findings = parse(evidence)?;
    let finished = &evidence.stdout[..evidence.stdout.rfind('\n').map_or(0, |end| end + 1)];
    if !findings.lacks_its_end() || finished.len() == evidence.stdout.len() {
        return Ok(findings);
    }
    parse(&with_stdout(evidence, finished)).map_err(|_| Failure::truncated())?.cut_short_if(true)
}

fn with_stdout(evidence: &Evidence, stdout: &str) -> Evidence {
    Evidence { stdout: stdout.into(), ..evidence.clone() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Gpu;

    /// `chip NAME` for each GPU, and then `end`.
    fn strict(evidence: &Evidence) -> Answer {
        let names = evidence.stdout.lines().filter_map(|line| line.strip_prefix("chip "));
        let gpus: Vec<Gpu> = names.map(|name| Gpu::amd(Some(name))).collect();
        if gpus.is_empty() {
            return Err(evidence.refusal("the tool", &[]));
        }
        Findings::new(gpus).cut_short_if(!evidence.stdout.contains("end"))
    }

    fn lenient(evidence: &Evidence) -> Answer {
        let names = evidence.stdout.split_whitespace().filter(|word| word.starts_with("gfx"));
        Ok(Findings::new(names.map(|name| Gpu::amd(Some(name))).collect()))
    }

    /// The architectures and the number of warnings, or the failure's kind.
    fn outline(text: &str, parse: Parser) -> String {
        match read(&Evidence::from_stdout(text), parse) {
            Ok(Findings { gpus, warnings, .. }) => {
                let names: Vec<String> = gpus.into_iter().filter_map(|gpu| gpu.arch).collect();
                format!("{} {}", names.join(" "), warnings.len())
            }
            Err(failure) => failure.kind,
        }
    }

    #[test]
    fn an_unfinished_line_counts_only_in_whole_output() {
        assert_eq!(outline("chip gfx90a\nchip gfx1100", &strict), "gfx90a 1");
        assert_eq!(outline("chip gfx90a\nchip gfx1100\n", &strict), "gfx90a gfx1100 1");
        assert_eq!(outline("chip gfx1100", &strict), "truncated");
        assert_eq!(outline("end\nchip gfx1100", &strict), "gfx1100 0");
    }

    #[test]
    fn any_prefix_that_the_lines_share_goes() {
        for prefix in ["[rank0]: ", ">", "(Worker pid=12) ", "[1,0]<stdout>:", "Step #1: ", "n5 out: ", "// "] {
            let text = format!("{prefix}chip gfx90a\n{}\n{prefix}end\n", prefix.trim_end());
            assert_eq!(outline(&text, &strict), "gfx90a 0", "{prefix}");
        }
    }

    #[test]
    fn backticks_hide_no_line_and_an_ellipsis_is_a_cut() {
        assert_eq!(outline("```chip gfx90a\n`chip gfx942`\nend```\n", &strict), "gfx90a gfx942 0");
        assert_eq!(outline("chip gfx90a\n [...]\nend\n", &strict), "gfx90a 1");
        assert_eq!(outline("no card\n...\n", &lenient), "truncated");
    }

    #[test]
    fn a_small_host_is_not_lost_beside_a_large_one() {
        let labels = ["n#: ", "[rank#]: ", "[pod/a-#/main] ", "Node#A: ", "[1,#]<stdout>:", "(Worker pid=#) "];
        for [large, small] in labels.map(|label| ["1", "20"].map(|number| label.replace('#', number))) {
            let own = format!("{large}chip gfx90a\n{large}end\n") + &format!("{large}more\n").repeat(40);
            assert_eq!(outline(&format!("{own}{small}chip gfx942\n"), &strict), "inconclusive", "{large}");
            assert_eq!(outline(&format!("{own}{small}no such command\n"), &strict), "gfx90a 0", "{large}");
        }
    }

    #[test]
    fn any_number_of_hosts_may_lack_the_tool() {
        let lacking: String =
            (2..50).map(|number| format!("n{number}: there is no such command on this host\n")).collect();
        let one = lacking + "n1: chip gfx90a\nn1: end\n";
        assert_eq!(outline(&one, &strict), "gfx90a 0");
        assert_eq!(outline(&(one + "n50: chip gfx942\n"), &strict), "inconclusive");
    }

    #[test]
    fn one_host_is_read_and_several_are_not_merged() {
        assert_eq!(outline("> n1: chip gfx90a\n> n2: no such command\n> n1: end\n", &strict), "gfx90a 0");
        let two = "n1: chip gfx90a\nn2: chip gfx942\nn1: end\nn2: end\n";
        assert_eq!(outline(two, &strict), "inconclusive");
        assert_eq!(outline(two, &lenient), "gfx90a gfx942 1");
        assert_eq!(outline("card0: gfx90a\ncard1: gfx942\n", &lenient), "gfx90a gfx942 0");
    }
}
