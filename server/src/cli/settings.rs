//! Options that the command line omits come from the environment, and otherwise from a TOML file.
//! They are turned into more arguments, so each option is declared, checked and explained once, by its flag.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind};
use clap::parser::ValueSource;
use clap::{Arg, ArgAction, Command, Parser, ValueHint};
use toml::Value;

pub const HELP: &str = "Each option can also be set by a variable, as DOWNSTACK_REPLAY_CAP sets --replay-cap, \
                        or by a key in the --config file. A flag beats a variable, which beats the file.";
const MAX_FILE_BYTES: u64 = 1 << 20;

/// Exits on an invalid option, as clap does.
pub fn parse_command_line<T: Parser>() -> T {
    let (mut command, mut arguments) = (T::command(), Vec::from_iter(std::env::args_os()));
    let settings = collect_settings(&command, &arguments).unwrap_or_else(|reason| {
        clap::Error::raw(ErrorKind::InvalidValue, reason + "\n").exit();
    });
    let is_subcommand = arguments.get(1).is_some_and(|argument| command.find_subcommand(argument).is_some());
    let index = arguments.len().min(1 + usize::from(is_subcommand));
    arguments.splice(index..index, settings.iter().flat_map(|setting| setting.arguments.clone()));
    let parsed =
        command.try_get_matches_from_mut(arguments).and_then(|matches| T::from_arg_matches(&matches));
    parsed.unwrap_or_else(|error| {
        let invalid_argument =
            error.get(ContextKind::InvalidArg).map(ToString::to_string).unwrap_or_default();
        _ = error.print();
        for setting in
            settings.iter().filter(|setting| invalid_argument.split(' ').next() == Some(&setting.flag))
        {
            eprintln!("{} was set by {}.", setting.flag, setting.source);
        }
        std::process::exit(error.exit_code())
    })
}

struct Setting {
    flag: String,
    source: String,
    arguments: Vec<OsString>,
}

impl Setting {
    fn new(option: &Arg, source: String, values: Vec<String>) -> Result<Self, String> {
        let flag = format!("--{}", get_long_name(option));
        let to_argument = |value: &String| match (option.get_action().takes_values(), value.as_str()) {
            (true, _) => Some(Ok(format!("{flag}={value}").into())),
            (false, "true") => Some(Ok(flag.clone().into())),
            (false, "false") => None,
            _ => Some(Err(format!("{} in {source} must be true or false", get_long_name(option)))),
        };
        Ok(Self { arguments: values.iter().filter_map(to_argument).collect::<Result<_, _>>()?, flag, source })
    }
}

fn get_long_name(option: &Arg) -> &str {
    option.get_long().unwrap_or_default()
}

fn is_repeatable(option: &Arg) -> bool {
    matches!(option.get_action(), ArgAction::Append)
}

fn to_variable_name(name: &str) -> String {
    format!("DOWNSTACK_{}", name.to_uppercase().replace('-', "_"))
}

/// An empty variable counts as unset, because templates omit a value that way.
fn read_variable(name: &str) -> Option<String> {
    std::env::var(to_variable_name(name)).ok().filter(|value| !value.is_empty())
}

/// `serve_command` has every option that can be set. Other commands take those that they share with it.
fn collect_settings(serve_command: &Command, arguments: &[OsString]) -> Result<Vec<Setting>, String> {
    let Ok(matches) = serve_command.clone().ignore_errors(true).try_get_matches_from(arguments) else {
        return Ok(Vec::new());
    };
    let subcommand = matches
        .subcommand()
        .and_then(|(name, command_matches)| Some((serve_command.find_subcommand(name)?, command_matches)));
    let (command, command_matches) = subcommand.unwrap_or((serve_command, &matches));
    if command.get_arguments().all(|option| get_long_name(option) != "config") {
        return Ok(Vec::new());
    }
    let path = command_matches
        .get_one::<PathBuf>("config")
        .cloned()
        .or_else(|| read_variable("config").map(PathBuf::from));
    let format_file_error = |path: &PathBuf, reason| format!("cannot use {}: {reason}", path.display());
    let file = path
        .as_ref()
        .map(|path| read_config_file(path, serve_command).map_err(|reason| format_file_error(path, reason)));
    let mut file = file.transpose()?.unwrap_or_default();

    let is_on_command_line = |id: &str| command_matches.value_source(id) == Some(ValueSource::CommandLine);
    let is_applicable = |option: &&Arg| {
        // An explicit --data overrides a configured database.
        let is_overridden = get_long_name(option) == "database" && is_on_command_line("data");
        let is_shared =
            serve_command.get_arguments().any(|other| get_long_name(other) == get_long_name(option));
        is_shared && !is_on_command_line(option.get_id().as_str()) && !is_overridden
    };
    let create_setting = |option: &Arg| {
        let (source, values) = match read_variable(get_long_name(option)) {
            Some(list) if is_repeatable(option) => (
                to_variable_name(get_long_name(option)),
                list.split(',').map(|value| value.trim().into()).collect(),
            ),
            Some(value) => (to_variable_name(get_long_name(option)), vec![value]),
            None => (path.as_ref()?.display().to_string(), file.remove(get_long_name(option))?),
        };
        Some(Setting::new(option, source, values))
    };
    command.get_arguments().filter(is_applicable).filter_map(create_setting).collect()
}

/// Each option's values. No error quotes the file, which may hold passwords.
fn read_config_file(path: &Path, serve_command: &Command) -> Result<BTreeMap<String, Vec<String>>, String> {
    let mut text = String::new();
    let file = std::fs::File::open(path).map_err(|error| error.to_string())?;
    let mut decoded = encoding_rs_io::DecodeReaderBytes::new(file).take(MAX_FILE_BYTES);
    decoded.read_to_string(&mut text).map_err(|error| error.to_string())?;
    if decoded.limit() == 0 {
        return Err(format!("it must be under {MAX_FILE_BYTES} bytes"));
    }
    let table: toml::Table = text.parse().map_err(|error: toml::de::Error| {
        let prefix = text.get(..error.span().map_or(0, |span| span.start)).unwrap_or_default();
        format!("line {}: {}", prefix.split('\n').count(), error.message())
    })?;
    let list_options = || serve_command.get_arguments().filter(|option| get_long_name(option) != "config");
    let parse_entry = |(key, value): (String, Value)| {
        let option = list_options()
            .find(|option| get_long_name(option) == key.replace('_', "-"))
            .ok_or_else(|| {
                let known: Vec<&str> = list_options().map(get_long_name).collect();
                format!("there is no option {key:?}. The options are {}.", known.join(", "))
            })?;
        let values = match value {
            Value::Array(values) if is_repeatable(option) => values,
            value => vec![value],
        };
        let to_text = |value| match value {
            Value::String(relative) if option.get_value_hint() == ValueHint::AnyPath => {
                Ok(path.with_file_name("").join(relative).display().to_string())
            }
            Value::String(text) => Ok(text),
            Value::Integer(number) => Ok(number.to_string()),
            Value::Boolean(is_set) => Ok(is_set.to_string()),
            other => Err(format!("{key} takes text or a whole number, not this {}", other.type_str())),
        };
        Ok((get_long_name(option).into(), values.into_iter().map(to_text).collect::<Result<_, _>>()?))
    };
    table.into_iter().map(parse_entry).collect()
}
