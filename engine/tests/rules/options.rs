use downstack_engine::*;
use serde_json::json;

use crate::from_json;

#[test]
fn every_preset_and_every_offered_value_is_accepted() {
    for ruleset in Ruleset::ALL {
        Rules::solo(ruleset, SoloMode::Marathon).validate().unwrap();
        for option in Rules::list_options(ruleset) {
            let values = match option.allowed {
                AllowedValues::Toggle => json!([true, false]),
                AllowedValues::Range(min, max) => json!([min, max]),
                AllowedValues::Choice(names) => json!(names),
            };
            for value in values.as_array().unwrap() {
                let mut rules = json!(Rules::versus(ruleset));
                rules[option.field] = value.clone();
                assert_eq!(
                    from_json::<Rules>(&rules).validate(),
                    Ok(()),
                    "{ruleset:?} {} {value}",
                    option.field
                );
            }
        }
    }
}

#[test]
fn invalid_setting_is_rejected_with_its_field_name() {
    let get_error_message = |rules: Rules| rules.validate().unwrap_err().to_string();
    let (modern, nightmare) = (Rules::versus(Ruleset::Modern), Rules::versus(Ruleset::Nightmare));
    assert_eq!(get_error_message(Rules { previews: 6, ..modern }), "previews must be from 0 to 5, not 6");
    assert_eq!(
        get_error_message(Rules { kicks: Kicks::Nudge, ..modern }),
        "kicks must be srs_plus or srs in modern"
    );
    assert_eq!(
        get_error_message(Rules { colours: false, ..nightmare }),
        "colours cannot be changed in nightmare"
    );
    assert_eq!(Handling { das: 0, ..Handling::default() }.validate().unwrap_err().field, "das");
    let handicap = Handicap { start_level: Some(30), ..Handicap::default() };
    assert_eq!(handicap.validate(Ruleset::Modern).unwrap_err().field, "start_level");
    assert_eq!(handicap.validate(Ruleset::Classic), Ok(()));
}
