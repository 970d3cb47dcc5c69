//! Commands that control whether, when and how sets are played.

use downstack_protocol::ApiError;

use super::validation::{SummaryResult, require_state};
use crate::bracket::set::Set;
use crate::event_builder::EventBuilder;
use crate::{Event, SetId, Settings};

const FEATURED_MAX: usize = 2;

pub(super) fn change_settings(builder: &mut EventBuilder, settings: Settings) -> SummaryResult {
    let settings = settings.validate_and_normalize()?;
    settings.format.validate_entrant_count(builder.before.entrants.as_map().len())?;
    if builder.before.has_started {
        builder.before.settings.validate_change_after_start(&settings)?;
    }
    builder.add_event(Event::SettingsChanged { settings });
    Ok("Changed the settings".into())
}

pub(super) fn set_cancelled(builder: &mut EventBuilder, is_cancelled: bool) -> SummaryResult {
    builder.add_event(Event::Cancelled { is_cancelled });
    if is_cancelled {
        builder.add_effect("Games that are being played stop, and no more sets are called.".into());
    }
    Ok(if is_cancelled { "Called the tournament off" } else { "Took the tournament up again" }.into())
}

fn require_unfinished_set<'a>(builder: &EventBuilder<'a>, id: SetId) -> Result<&'a Set, ApiError> {
    let set = builder.before.require_set(id)?;
    require_state(set.progress.outcome.is_none(), "That set has finished.")?;
    Ok(set)
}

pub(super) fn set_paused(builder: &mut EventBuilder, id: SetId, is_paused: bool) -> SummaryResult {
    let set = require_unfinished_set(builder, id)?;
    require_state(
        !is_paused || builder.before.bracket.is_scheduled(set),
        "That set has not been called yet.",
    )?;
    builder.add_event(Event::Paused { set: id, is_paused });
    Ok(format!("{} {}", if is_paused { "Paused" } else { "Resumed" }, builder.before.format_set_title(set)))
}

pub(super) fn set_held(builder: &mut EventBuilder, id: SetId, is_held: bool) -> SummaryResult {
    let set = require_unfinished_set(builder, id)?;
    require_state(!is_held || !set.is_live, "That set is being played. A referee can pause it.")?;
    builder.add_event(Event::Held { set: id, is_held });
    Ok(format!("{} {}", if is_held { "Held" } else { "Released" }, builder.before.format_set_title(set)))
}

pub(super) fn feature_sets(builder: &mut EventBuilder, mut sets: Vec<SetId>) -> SummaryResult {
    sets.dedup();
    require_state(sets.len() <= FEATURED_MAX, "At most two sets can be featured.")?;
    let titles = sets.iter().map(|&id| Ok(builder.before.format_set_title(builder.before.require_set(id)?)));
    let titles = titles.collect::<Result<Vec<_>, ApiError>>()?;
    builder.add_event(Event::Featured { sets });
    Ok(format!("Featured {}", if titles.is_empty() { "no set".into() } else { titles.join(" and ") }))
}
