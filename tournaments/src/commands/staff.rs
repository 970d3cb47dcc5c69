//! Staff roles: granting and revoking them, and the role that each command requires.

use downstack_protocol::{ApiError, ErrorCode, NAME_CHARS_MAX, normalize_text};

use super::validation::{SummaryResult, require_state};
use crate::event_builder::EventBuilder;
use crate::{Actor, Command, Event, LogLine, PlayerId, Role, StaffMember, Tournament};

const STAFF_MAX: usize = 64;

pub(crate) fn decide_join_staff(
    tournament: &Tournament,
    player: PlayerId,
    name: &str,
    role: Role,
) -> Result<Vec<Event>, ApiError> {
    require_state(role != Role::Organiser, "A tournament has one organiser.")?;
    match tournament.find_role(player) {
        Some(current_role) if current_role >= role => return Ok(Vec::new()),
        None if tournament.staff.len() >= STAFF_MAX => {
            return Err(
                ErrorCode::TooLarge.with_message(format!("A tournament has at most {STAFF_MAX} staff."))
            );
        }
        _ => {}
    }
    let name = normalize_text("name", name, NAME_CHARS_MAX)?;
    let line = LogLine { actor_name: name.clone(), summary: format!("Joined as a {}", role.name()) };
    Ok(vec![Event::StaffJoined(StaffMember { player, name, role }), Event::Logged(line)])
}

pub(crate) fn decide_takeover(tournament: &Tournament, player: PlayerId, name: &str) -> Vec<Event> {
    let organisers = tournament.staff.values().filter(|member| member.role == Role::Organiser);
    let revocations = organisers.map(|member| Event::StaffRevoked { player: member.player });
    let member = StaffMember { player, name: name.into(), role: Role::Organiser };
    let line = LogLine { actor_name: name.into(), summary: "Took over as the organiser".into() };
    revocations.chain([Event::StaffJoined(member), Event::Logged(line)]).collect()
}

/// Returns the name to log if `actor` acts as staff, or `None` if a player acts on their own entry.
pub(super) fn authorise_command<'a>(
    tournament: &'a Tournament,
    actor: &Actor,
    command: &Command,
) -> Result<Option<&'a str>, ApiError> {
    use Command::*;
    let &Actor::Player { id: player, .. } = actor else { return Ok(Some("Server")) };
    let (required_role, target_entrant) = match *command {
        SignUp => return Ok(None),
        Feature { .. } | Hold { .. } => (Role::Caster, None),
        CheckIn { entrant, .. } | Withdraw { entrant } | Rejoin { entrant } => (Role::Referee, Some(entrant)),
        Swap { .. } if tournament.competition.has_started => (Role::Referee, None),
        SetResult { .. }
        | DoubleForfeit { .. }
        | SetScore { .. }
        | ReplayGame { .. }
        | Pause { .. }
        | Disqualify { .. }
        | Reinstate { .. }
        | Undo => (Role::Referee, None),
        ChangeSettings { .. }
        | AddEntrants { .. }
        | Rename { .. }
        | Remove { .. }
        | Unclaim { .. }
        | OpenCheckIn
        | Seed { .. }
        | Swap { .. }
        | OpenQualifier { .. }
        | Start
        | Cancel { .. }
        | RevokeRole { .. } => (Role::Organiser, None),
    };
    if let Some(member) = tournament.staff.get(&player).filter(|member| member.role >= required_role) {
        return Ok(Some(&member.name));
    }
    if target_entrant.is_some() && target_entrant == tournament.find_entrant_by_player(player) {
        return Ok(None);
    }
    let allowed_actors = match required_role {
        _ if target_entrant.is_some() => "that entrant, a referee or the organiser",
        Role::Caster => "a caster, a referee or the organiser",
        Role::Referee => "a referee or the organiser",
        Role::Organiser => "the organiser",
    };
    Err(ErrorCode::NotAllowed.with_message(format!("Only {allowed_actors} can do that.")))
}

pub(super) fn revoke_role(builder: &mut EventBuilder, player: PlayerId) -> SummaryResult {
    let member = builder.tournament.staff.get(&player);
    let member =
        member.ok_or_else(|| ErrorCode::NotFound.with_message("That player is not on the staff."))?;
    require_state(member.role != Role::Organiser, "The organiser's role cannot be revoked.")?;
    builder.add_event(Event::StaffRevoked { player });
    Ok(format!("Revoked the {} role of {}", member.role.name(), member.name))
}
