//! Imports an entrant list into a tournament. The first two bytes select the options and the tournament.

use downstack_engine::Ruleset;
use downstack_protocol::{ApiError, NAME_CHARS_MAX, normalize_text};
use downstack_tournaments::{
    Actor, Command, Format, ImportOptions, ImportPreview, ImportedEntrant, Settings, Tournament,
    parse_entrant_list,
};

use crate::run_with_heap_limit;

pub fn build_examples() -> Vec<Vec<u8>> {
    let lists: [&[u8]; 7] = [
        include_bytes!("../../../tournaments/tests/data/attendees.csv"),
        include_bytes!("../../../tournaments/tests/data/form.csv"),
        include_bytes!("../../../tournaments/tests/data/one-a-line.txt"),
        include_bytes!("../../../tournaments/tests/data/spreadsheet.csv"),
        "sep=;\nSeed;Name;Email\n#2;\"Zoe\u{308}; Jr\";z@example.org\n1.;'=Ada;\n3,00;=\"ゆき\";\n"
            .as_bytes(),
        "```\nTag\tSeed\nİpek\t4\n@maple\t1\nP1\t\n```".as_bytes(),
        "ash@example.\u{7}org\nZoe\u{202c}\u{308}\n\u{feff}+1\n'-\n''=Elm\n".as_bytes(),
    ];
    (0..).zip(lists).map(|(index, list)| [&[0, index], list].concat()).collect()
}

/// Returns whether any entrant was added.
pub fn check_input(bytes: &[u8]) -> bool {
    let &[options, kind, ref list @ ..] = bytes else { return false };
    let options = ImportOptions {
        column: usize::from(options % 8).checked_sub(1),
        has_header: [None, Some(true), Some(false)][usize::from(options / 8 % 3)],
    };
    let preview =
        match run_with_heap_limit((256 << 10) + 400 * list.len(), || parse_entrant_list(list, options)) {
            Ok(preview) => preview,
            Err(error) => {
                assert!(error.message.len() < 200, "{error}");
                return false;
            }
        };
    check_preview(&preview);

    let (mut tournament, has_started) = (create_tournament(kind), kind & 4 != 0);
    let before = tournament.clone();
    if let Err(error) = import_entrants(&mut tournament, &preview.entrants) {
        // Every previewed list can be imported, unless the tournament has started or is full.
        assert!(has_started || preview.entrants.len() > 140, "{error}");
        assert!(tournament == before, "a rejected import changed the tournament");
        return false;
    }
    let mut entrant_names = list_entrant_names(&tournament);
    for ImportedEntrant { name, .. } in &preview.entrants {
        assert!(
            entrant_names.contains(name) || before.find_entrant_by_name(name).is_some(),
            "entrant {name:?} was not imported"
        );
    }
    let imported = tournament.clone();
    import_entrants(&mut tournament, &preview.entrants).unwrap();
    assert!(tournament == imported, "importing the list again changed the tournament");

    if !has_started {
        run_command(&mut tournament, Command::Start).unwrap();
    }
    let exported = downstack_tournaments::format_standings_csv(&tournament.build_view());
    let reparsed = parse_entrant_list(exported.as_bytes(), ImportOptions::default()).unwrap().entrants;
    let mut reparsed_names: Vec<String> = reparsed.into_iter().map(|entrant| entrant.name).collect();
    reparsed_names.sort();
    entrant_names.sort();
    assert_eq!(reparsed_names, entrant_names, "from {exported:?}");
    entrant_names.len() > list_entrant_names(&before).len()
}

fn check_preview(preview: &ImportPreview) {
    assert!(preview.column < preview.columns.len() && preview.warnings.len() <= 100);
    assert!(preview.entrants.is_sorted_by_key(|entrant| entrant.seed.map_or(u64::MAX, u64::from)));
    for ImportedEntrant { name, seed } in &preview.entrants {
        assert_eq!(normalize_text("name", name, NAME_CHARS_MAX).as_ref(), Ok(name));
        assert_ne!(*seed, Some(0));
    }
}

fn create_tournament(kind: u8) -> Tournament {
    let format = [Format::Single, Format::Double, Format::RoundRobin, Format::Swiss][usize::from(kind % 4)];
    let created_event =
        Tournament::decide_creation(Settings::new("Cup", format, Ruleset::Modern), 1, "Olive").unwrap();
    let mut tournament = Tournament::from_created_event(&created_event).unwrap();
    let initial_entrants: Vec<_> =
        (1..=5).map(|seed| ImportedEntrant { name: format!("P{seed}"), seed: None }).collect();
    import_entrants(&mut tournament, &initial_entrants).unwrap();
    if kind & 4 != 0 {
        run_command(&mut tournament, Command::Start).unwrap();
    }
    tournament
}

fn import_entrants(tournament: &mut Tournament, entrants: &[ImportedEntrant]) -> Result<(), ApiError> {
    run_command(
        tournament,
        Command::AddEntrants { entrants: entrants.iter().cloned().map(Into::into).collect() },
    )
}

fn run_command(tournament: &mut Tournament, command: Command) -> Result<(), ApiError> {
    let decision = tournament.decide_command(&Actor::Server, command)?;
    decision.events.iter().for_each(|event| tournament.apply_event(event));
    Ok(())
}

fn list_entrant_names(tournament: &Tournament) -> Vec<String> {
    tournament.build_view().entrants.into_iter().map(|entrant| entrant.name).collect()
}
