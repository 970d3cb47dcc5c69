//! Authorises and validates commands, and converts them to events.

mod corrections;
mod entries;
mod scheduling;
mod staff;
mod types;
mod validation;

use downstack_protocol::ApiError;

pub(crate) use self::entries::decide_claim;
pub(crate) use self::staff::{decide_join_staff, decide_takeover};
pub use self::types::{Actor, Command, Decision, NewEntrant, Role, StaffMember};
use self::validation::require_state;
use crate::event_builder::EventBuilder;
use crate::{Event, LogLine, Tournament};

pub(crate) fn decide_command(
    tournament: &Tournament,
    actor: &Actor,
    command: Command,
) -> Result<Decision, ApiError> {
    let staff_name = staff::authorise_command(tournament, actor, &command)?;
    let is_staff = staff_name.is_some();
    require_state(
        !tournament.is_cancelled || matches!(command, Command::Cancel { .. }),
        "The tournament has been called off.",
    )?;
    let mut builder = EventBuilder::new(tournament);
    let summary = match command {
        Command::ChangeSettings { settings } => scheduling::change_settings(&mut builder, settings),
        Command::AddEntrants { entrants } => entries::add_entrants(&mut builder, entrants),
        Command::SignUp => entries::sign_up_player(&mut builder, actor),
        Command::Rename { entrant, name } => entries::rename_entrant(&mut builder, entrant, &name),
        Command::Remove { entrant } => entries::remove_entrant(&mut builder, entrant),
        Command::Withdraw { entrant } => corrections::withdraw_entrant(&mut builder, entrant, is_staff),
        Command::Rejoin { entrant } => corrections::rejoin_entrant(&mut builder, entrant, is_staff),
        Command::Unclaim { entrant } => entries::unclaim_entrant(&mut builder, entrant),
        Command::OpenCheckIn => entries::open_check_in(&mut builder),
        Command::CheckIn { entrant, is_checked_in } => {
            entries::set_checked_in(&mut builder, entrant, is_checked_in)
        }
        Command::Seed { order } => entries::set_seed_order(&mut builder, order),
        Command::Swap { first, second } => corrections::swap_entrants(&mut builder, first, second),
        Command::OpenQualifier { closes_at } => entries::open_qualifier(&mut builder, closes_at),
        Command::Start => entries::start_tournament(&mut builder),
        Command::SetResult { set, winner, wins } => corrections::set_result(&mut builder, set, winner, wins),
        Command::DoubleForfeit { set } => corrections::forfeit_both_players(&mut builder, set),
        Command::SetScore { set, wins } => corrections::set_score(&mut builder, set, wins),
        Command::ReplayGame { set, game } => corrections::replay_game(&mut builder, set, game),
        Command::Pause { set, is_paused } => scheduling::set_paused(&mut builder, set, is_paused),
        Command::Disqualify { entrant } => corrections::disqualify_entrant(&mut builder, entrant),
        Command::Reinstate { entrant } => corrections::reinstate_entrant(&mut builder, entrant),
        Command::Undo => corrections::undo_correction(&mut builder),
        Command::Feature { sets } => scheduling::feature_sets(&mut builder, sets),
        Command::Hold { set, is_held } => scheduling::set_held(&mut builder, set, is_held),
        Command::Cancel { is_cancelled } => scheduling::set_cancelled(&mut builder, is_cancelled),
        Command::RevokeRole { player } => staff::revoke_role(&mut builder, player),
    }?;
    let mut decision = builder.into_decision(summary);
    if let Some(actor_name) = staff_name.filter(|_| !decision.events.is_empty()) {
        decision.events.push(Event::Logged(LogLine {
            actor_name: actor_name.into(),
            summary: decision.summary.clone(),
        }));
    }
    Ok(decision)
}
