use downstack_protocol::ErrorCode;
use downstack_tournaments::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::harness::*;

fn parse_list(text: impl AsRef<[u8]>) -> ImportPreview {
    parse_entrant_list(text.as_ref(), ImportOptions::default()).unwrap()
}

fn list_names(preview: &ImportPreview) -> Vec<&str> {
    preview.entrants.iter().map(|entrant| entrant.name.as_str()).collect()
}

fn import_entrants(harness: &mut Harness, preview: &ImportPreview) -> Decision {
    harness.run_command(Command::AddEntrants {
        entrants: preview.entrants.iter().cloned().map(Into::into).collect(),
    })
}

#[test]
fn exports_from_bracket_sites_are_parsed() {
    let attendees = parse_list(include_bytes!("../data/attendees.csv"));
    assert_eq!(list_names(&attendees), ["Maple", "ゆき", "Zoë", "007"]);
    let lines = parse_list(include_bytes!("../data/one-a-line.txt"));
    assert_eq!(list_names(&lines), ["Maple", "Birch", "Cedar", "Zoë"]);
    assert!(attendees.warnings.is_empty() && lines.warnings.is_empty());
}

#[test]
fn control_characters_do_not_bypass_email_or_duplicate_checks() {
    let preview = parse_list("Name\nash@example.\u{7}org\nZoë\nZoe\u{202c}\u{308}\nRe\u{7}\u{301}my");
    assert_eq!((list_names(&preview), preview.warnings.len()), (vec!["Zoë", "Rémy"], 2));
    import_entrants(&mut Harness::with_entrants(make_settings(Format::Single), 0), &preview);
}

/// Rescanning the header for each row would take minutes.
#[test]
fn a_header_with_a_million_empty_cells_can_be_repeated_thousands_of_times() {
    let list = format!("Name{}\n{}Maple", ",".repeat(1_000_000), "Name\n".repeat(16_000));
    assert_eq!(list_names(&parse_list(list)), ["Maple"]);
}

#[test]
fn form_export_reports_duplicates_and_never_exposes_email_addresses() {
    let form = include_bytes!("../data/form.csv");
    assert_eq!(list_names(&parse_list(form)), ["Maple", "Birch"]);
    assert_eq!(parse_list(form).warnings, ["Line 4 is left out: maple is already on line 2."]);
    for (column, has_header) in [(None, None), (Some(1), None), (Some(1), Some(false))] {
        assert!(
            !format!("{:?}", parse_entrant_list(form, ImportOptions { column, has_header }).unwrap())
                .contains('@')
        );
    }
}

#[test]
fn a_spreadsheet_is_seeded_and_its_formula_is_exported_as_text() {
    let preview = parse_list(include_bytes!("../data/spreadsheet.csv"));
    assert_eq!((list_names(&preview), preview.warnings.len()), (vec!["Zoë", "Birch", "=Cedar"], 0));
    let mut harness = Harness::with_entrants(make_settings(Format::Single), 0);
    import_entrants(&mut harness, &preview);
    harness.run_command(Command::Start);
    assert!(
        downstack_tournaments::format_standings_csv(&harness.tournament.build_view()).contains(",'=Cedar,3,")
    );
    assert!(
        downstack_tournaments::format_sets_csv(&harness.tournament.build_view())
            .contains("1,Semi-final,Birch,'=Cedar,0,0,,ready,")
    );
    assert_eq!(
        parse_list(downstack_tournaments::format_standings_csv(&harness.tournament.build_view())).entrants,
        preview.entrants
    );
}

#[test]
fn valid_names_are_accepted_and_reimport_is_idempotent() {
    let valid_names =
        ["Zoë", "ゆき", "👩‍🚀", "Two Words", "ABC | Maple", "Scunthorpe", "@home", "M@ple", "O'Neil"];
    let mut harness = Harness::with_entrants(make_settings(Format::Single), 0);
    import_entrants(&mut harness, &parse_list(valid_names.join("\n")));
    assert!(harness.build_view().entrants.iter().map(|entrant| &entrant.name).eq(&valid_names));
    harness.run_command(Command::Rename { entrant: 5, name: "Maple".into() });
    assert_eq!(
        import_entrants(&mut harness, &parse_list(valid_names.join("\n") + "\nZOE\u{308}")).events,
        []
    );
}

#[test]
fn formatting_variants_parse_to_the_same_entrants() {
    let clean = "Seed,Name,Club\n2,Birch,North\n1,Zoë,East\n";
    let utf_16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean.replace(',', ";"),
        clean.replace(',', "\t"),
        clean.replace(',', " , "),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\n,,\r\n\r\n"),
        clean.replace("Name", "\"NAME\"").replace("Birch", "\"Birch\""),
        format!("\u{feff}Entrants\nSaturday, late\n{clean}{clean}").replacen(
            "2,Birch,North\n1,Zoë,East\n",
            "",
            1,
        ),
        clean.replace('1', "１"),
        format!("```csv\n{clean}```"),
        format!("sep=;\n{}", clean.replace(',', ";")),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf_16]) {
        let ImportPreview { entrants, warnings, .. } = parse_list(&bytes);
        assert_eq!(
            (entrants, warnings),
            (parse_list(clean).entrants, vec![]),
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
    assert_eq!(list_names(&parse_list(clean)), ["Zoë", "Birch"]);
}

#[test]
fn ambiguous_input_produces_a_message_with_its_cause() {
    for (text, cause) in [
        ("Winter Cup\n\nMaple\nBirch", "If it is a title"),
        ("Maple\nPlayer\nBirch", "Line 2 was read as the header"),
        ("Maple, Birch, Cedar", "one entrant"),
        ("First name,Last name\nA,B", "No one column"),
        ("Name,Seed\n\n\nMaple,1.000", "Line 4: the seed"),
        ("Name,Club\nMaple, the Great,North", "more cells"),
    ] {
        assert!(parse_list(text).warnings.concat().contains(cause), "{:?}", parse_list(text));
    }
    let errors: [(&[u8], _); 4] = [
        (b"Zo\xeb", "CSV UTF-8"),
        (b"Maple;1,5\nBirch;2,5", "commas or semicolons"),
        (b"Name,Club\nMaple,\"North\nBirch,South", "Line 2 opens a quotation mark"),
        (b" \n", "empty"),
    ];
    for (bytes, cause) in errors {
        assert!(
            parse_entrant_list(bytes, ImportOptions::default()).unwrap_err().message.contains(cause),
            "{cause}"
        );
    }
}

#[test]
fn list_above_the_entrant_or_byte_limit_is_rejected() {
    let make_list = |count: usize| (0..count).map(|index| format!("Player {index}\n")).collect::<String>();
    assert_eq!(parse_list(make_list(ENTRANTS_MAX)).entrants.len(), ENTRANTS_MAX);
    for text in [make_list(ENTRANTS_MAX + 1), "x".repeat(IMPORT_BYTES_MAX + 1)] {
        assert_eq!(
            parse_entrant_list(text.as_bytes(), ImportOptions::default()).unwrap_err().code,
            ErrorCode::TooLarge
        );
    }
}

fn generate_list_bytes() -> impl Strategy<Value = Vec<u8>> {
    let parts = [
        "Name", "seed", "a@b.org", "Zoë", "1", ",", ";", "\t", "\"", "\n", "\n", "\r", " ", "\u{feff}",
        "sep=", "=",
    ];
    let parts = prop::collection::vec(prop::sample::select(parts.to_vec()), 0..40);
    prop_oneof![1 => any::<Vec<u8>>(), 4 => parts.prop_map(|parts| parts.concat().into_bytes())]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn arbitrary_bytes_give_an_error_or_an_importable_list(
        bytes in generate_list_bytes(),
        column in prop::option::of(0..3_usize),
        has_header in any::<Option<bool>>(),
    ) {
        if let Ok(preview) = parse_entrant_list(&bytes, ImportOptions { column, has_header }) {
            let mut harness = Harness::with_entrants(make_settings(Format::Single), 0);
            import_entrants(&mut harness, &preview);
            prop_assert!(harness.build_view().entrants.iter().map(|entrant| &entrant.name).eq(list_names(&preview)));
            prop_assert!(preview.column < preview.columns.len());
        }
    }
}
