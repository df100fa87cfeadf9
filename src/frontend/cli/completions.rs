//! Shell completion scripts. Each contains a table that maps the words typed so far to the possible next words.

use super::shared_flags::get_shared_flags;
use crate::commands::{COMMANDS, Command, Param};
use crate::error::{Code, Error, Result};

pub fn generate_script(shell: &str) -> Result<String> {
    let format_rows = |format_row: fn(&str, &str) -> String| {
        build_completion_table().iter().map(|(typed, next)| format_row(typed, next)).collect::<String>()
    };
    let cases = format_rows(|typed, next| format!("    '{typed}') echo '{next}' ;;\n"));
    // The longest known command name wins: two words are tried first, then one.
    let lookup = format!("_nodepact_after() {{\n  case \"$1\" in\n{cases}    *) return 1 ;;\n  esac\n}}\n");
    Ok(match shell.trim().to_lowercase().as_str() {
        "bash" => lookup + BASH,
        "zsh" => format!("#compdef nodepact\n{lookup}{ZSH}"),
        "fish" => FISH.replace(
            "ROWS\n",
            &format_rows(|typed, next| format!("        case '{typed}'\n            string split -- ' ' '{next}'\n")),
        ),
        "powershell" | "pwsh" => {
            POWERSHELL.replace("ROWS\n", &format_rows(|typed, next| format!("        '{typed}' = '{next}'\n")))
        }
        _ => {
            let hint = "Specify `bash`, `zsh`, `fish` or `powershell`.";
            return Err(Error::new(Code::Usage, format!("there are no completions for `{shell}`"), hint));
        }
    })
}

const BASH: &str = r#"_nodepact() {
  local typed=("${COMP_WORDS[@]:1:COMP_CWORD-1}") next
  next=$(_nodepact_after "${typed[*]:0:2}" || _nodepact_after "${typed[0]}")
  COMPREPLY=($(compgen -W "$next" -- "${COMP_WORDS[COMP_CWORD]}"))
  [[ -n ${COMP_WORDS[COMP_CWORD]} || $next != -* ]] || COMPREPLY=()
}
complete -o default -F _nodepact nodepact"#;

const ZSH: &str = r#"_nodepact() {
  local -a typed=("${(@)words[2,CURRENT-1]}")
  local next=$(_nodepact_after "${typed[1,2]}" || _nodepact_after "${typed[1]}")
  [[ -z $PREFIX && $next == -* ]] || compadd -- ${=next} && (( compstate[nmatches] )) || _files
}
if [[ $funcstack[1] == _nodepact ]]; then _nodepact "$@"; else compdef _nodepact nodepact; fi"#;

const FISH: &str = r#"function __nodepact_after
    switch "$argv"
ROWS
        case '*'
            return 1
    end
end
function __nodepact_next
    set -l typed (commandline -opc)
    set -e typed[1]
    __nodepact_after $typed[1] $typed[2]; or __nodepact_after $typed[1]
end
complete -c nodepact -a '(__nodepact_next)'"#;

const POWERSHELL: &str = r#"Register-ArgumentCompleter -Native -CommandName nodepact -ScriptBlock {
    param($word, $line, $cursor)
    $after = @{
ROWS
    }
    $typed = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
    $next = $after[($typed | Select-Object -First 2) -join ' ']
    if (-not $next) { $next = $after[$typed[0]] }
    "$next".Split(' ') | Where-Object { $_ -and $_.StartsWith($word) }
}"#;

/// Maps the empty prefix, each first word and each full command name to its completions: subcommands, then flags.
fn build_completion_table() -> Vec<(&'static str, String)> {
    let get_first_word = |name: &'static str| name.split(' ').next().unwrap_or(name);
    let prefixes = deduplicate_items(
        [""].into_iter().chain(COMMANDS.iter().flat_map(|command| [get_first_word(command.name), command.name])),
    );
    let get_completions = |typed: &'static str| {
        let strip_typed_prefix = |command: &Command| {
            if typed.is_empty() { Some(command.name) } else { command.name.strip_prefix(typed)?.strip_prefix(' ') }
        };
        let subcommands = COMMANDS.iter().filter_map(strip_typed_prefix).map(|rest| get_first_word(rest).to_owned());
        let commands: Vec<&Command> = COMMANDS.iter().filter(|command| command.name == typed).collect();
        let shared_params = if commands.is_empty() { Vec::new() } else { get_shared_flags(&commands) };
        let command_params = commands.iter().flat_map(|command| command.params).filter(|param| !param.is_positional);
        (
            typed,
            deduplicate_items(
                subcommands
                    .chain(command_params.chain(&shared_params).map(Param::format_flag))
                    .chain(["--help".to_owned()]),
            )
            .join(" "),
        )
    };
    prefixes.into_iter().map(get_completions).collect()
}

fn deduplicate_items<T: PartialEq>(items: impl Iterator<Item = T>) -> Vec<T> {
    items.fold(Vec::new(), |mut unique_items, item| {
        unique_items.extend((!unique_items.contains(&item)).then_some(item));
        unique_items
    })
}
