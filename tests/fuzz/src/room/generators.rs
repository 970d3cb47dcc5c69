//! Generates rooms, identities and messages from bytes. Most are valid, so that they pass the first validation.

use arbitrary::{Result, Unstructured};
use downstack_engine::{AttackTable, Handicap, Handling, Input, Key, Rules, Ruleset, Targeting};
use downstack_protocol::{ClientMessage, InputBatch, Join, Role, RoomSettings, ScheduledPurpose};
use downstack_rooms::room::{Identity, MatchSide, Room, ScheduledMatch, SetAttempt, SoloKind};

/// The last has the maximum length of a name.
const NAMES: [&str; 4] = ["Ada", "Ada (2)", "Bo", "Wolfeschlegelsteinhausenbergerdo"];

pub fn generate_room(bytes: &mut Unstructured) -> Result<Room> {
    let (code, seed) = ("ABCD".to_owned(), u64::from(bytes.arbitrary::<u8>()?).into());
    let default_settings = RoomSettings::new("Room".into(), Ruleset::Modern);
    let settings = generate_settings(bytes)?.validate_and_normalize().unwrap_or(default_settings);
    let build_side = |player: i64| MatchSide {
        name: format!("Side {player}"),
        player: Some(player),
        ..MatchSide::default()
    };
    let purpose = match bytes.int_in_range(0..=7)? {
        0..=4 => return Ok(Room::new(0, code, settings, seed)),
        5 => {
            let kind =
                if bytes.arbitrary()? { SoloKind::Challenge("id".into(), seed) } else { SoloKind::Free };
            let identity = Identity { player: Some(1), name: "Ada".into(), is_muted: false };
            return Ok(Room::new_solo(0, code, settings.rules, seed, identity, kind));
        }
        6 => ScheduledPurpose::Ranked,
        _ => ScheduledPurpose::Tournament("cup".into()),
    };
    let scheduled_match = ScheduledMatch {
        purpose,
        set_attempt: SetAttempt { set_id: 1, attempt: 1 },
        sides: [build_side(1), build_side(2)],
        ready_timeout_ms: 60_000,
        is_held: false,
        is_paused: false,
        spectator_delay_ms: *bytes.choose(&[0, 5000])?,
        staff_player_ids: vec![3],
    };
    Ok(Room::new_scheduled(0, code, RoomSettings { seats: 2, teams: 0, ..settings }, seed, scheduled_match))
}

pub fn mutate_scheduled_match(
    bytes: &mut Unstructured,
    mut scheduled_match: ScheduledMatch,
) -> Result<ScheduledMatch> {
    match bytes.int_in_range(0..=3)? {
        0 => scheduled_match.is_held ^= true,
        1 => scheduled_match.is_paused ^= true,
        2 => scheduled_match.staff_player_ids = vec![bytes.int_in_range(3..=5)?],
        _ => scheduled_match.sides[1].player = *bytes.choose(&[None, Some(2), Some(3)])?,
    }
    Ok(scheduled_match)
}

fn generate_settings(bytes: &mut Unstructured) -> Result<RoomSettings> {
    let mut rules = Rules::versus(*bytes.choose(&Ruleset::ALL)?);
    match bytes.int_in_range(0..=11)? {
        0 => rules.time_limit_seconds = bytes.int_in_range(0..=20)?,
        1 => rules.line_goal = bytes.int_in_range(0..=4)?,
        2 => rules.start_level = bytes.int_in_range(0..=40)?,
        3 => rules.gravity_percent = bytes.int_in_range(0..=401)?,
        4 => rules.previews = bytes.int_in_range(0..=6)?,
        5 => rules.attack = AttackTable::Plain,
        6 => rules.hard_drop = true,
        7 => rules.attack_percent = 400,
        _ => {}
    }
    Ok(RoomSettings {
        public: bytes.arbitrary()?,
        seats: *bytes.choose(&[2, 2, 2, 3, 4, 6, 100, 1])?,
        teams: *bytes.choose(&[0, 0, 0, 0, 2, 2, 4, 1])?,
        first_to: *bytes.choose(&[1, 2, 3])?,
        pause_budget_seconds: *bytes.choose(&[30, 0, 6, 600])?,
        max_bot_pieces_per_second: *bytes.choose(&[0, 1, 20])?,
        rules,
        name: "Room".into(),
    })
}

/// An identity without an account is a hosted bot.
pub fn generate_identity(bytes: &mut Unstructured) -> Result<Identity> {
    let player = *bytes.choose(&[Some(1), Some(2), Some(1), Some(2), Some(3), Some(4), Some(5), None])?;
    let is_muted = player.is_some() && bytes.ratio(1, 8)?;
    Ok(Identity { player, name: (*bytes.choose(&NAMES)?).into(), is_muted })
}

pub fn generate_join(bytes: &mut Unstructured, seat_tokens: &[String]) -> Result<(Identity, Join)> {
    let identity = generate_identity(bytes)?;
    let seat_token =
        seat_tokens.get(bytes.int_in_range(0..=15)?).filter(|_| identity.player.is_some()).cloned();
    let bot = identity.player.is_none() || bytes.ratio(1, 8)?;
    Ok((
        identity,
        Join {
            session: String::new(),
            seat_token,
            handling: generate_handling(bytes)?,
            bot,
            accepts_delayed_acks: bytes.arbitrary()?,
        },
    ))
}

fn generate_handling(bytes: &mut Unstructured) -> Result<Handling> {
    if bytes.ratio(3, 4)? {
        return Ok(Handling::default());
    }
    Ok(Handling {
        das: bytes.int_in_range(0..=21)?,
        arr: bytes.int_in_range(0..=6)?,
        soft_drop: *bytes.choose(&[None, Some(5), Some(40), Some(0)])?,
        dcd: bytes.int_in_range(0..=21)?,
        keep_charge: bytes.arbitrary()?,
        initial_turn: bytes.arbitrary()?,
        initial_hold: bytes.arbitrary()?,
    })
}

pub fn generate_message(bytes: &mut Unstructured) -> Result<ClientMessage> {
    let member = bytes.int_in_range(0..=7)?;
    Ok(match bytes.int_in_range(0..=16)? {
        0 => ClientMessage::Ping(member),
        1 => ClientMessage::Join(Join::default()),
        2 => ClientMessage::Away,
        3 => ClientMessage::Back,
        4 => ClientMessage::Mismatch { epoch: member },
        5 => ClientMessage::Ready(bytes.arbitrary()?),
        6 => ClientMessage::Role(*bytes.choose(&[Role::Player, Role::Spectator])?),
        7 => ClientMessage::Chat(String::from_utf8_lossy(bytes.bytes(member as usize)?).into()),
        8 => ClientMessage::Handling(generate_handling(bytes)?),
        9 => ClientMessage::Leave,
        10 => ClientMessage::Settings(generate_settings(bytes)?),
        11 => {
            let handicap = Handicap {
                attack_percent: *bytes.choose(&[100, 0, 400, 401])?,
                gravity_percent: *bytes.choose(&[100, 25, 400, 0])?,
                start_level: *bytes.choose(&[None, Some(0), Some(5), Some(20), Some(39)])?,
            };
            ClientMessage::Handicap { member, handicap }
        }
        12 => ClientMessage::AddBot { level: bytes.int_in_range(0..=11)? },
        13 => ClientMessage::Remove { member },
        14 => ClientMessage::Restart,
        15 => ClientMessage::Targeting(*bytes.choose(&Targeting::ALL)?),
        _ => ClientMessage::Team { member, team: bytes.int_in_range(0..=4)? },
    })
}

/// Fills `valid_batch` with arbitrary keys, and sometimes corrupts one of its numeric fields.
pub fn generate_batch(bytes: &mut Unstructured, valid_batch: InputBatch) -> Result<InputBatch> {
    let mut batch = valid_batch;
    for _ in 0..bytes.int_in_range(0..=7)? {
        let choice: u8 = bytes.arbitrary()?;
        let key = Key::ALL[usize::from(choice % 8)];
        batch.tick += [0, 0, 1, 5][usize::from(choice >> 6)];
        let inputs = match choice >> 3 & 7 {
            0 => vec![Input::ApplyRemoteEvent],
            1 => vec![Input::Press(key)],
            2 => vec![Input::Release(key)],
            3 => [Input::Press(key), Input::Release(key)].repeat(9),
            _ => vec![Input::Press(key), Input::Release(key)],
        };
        batch.inputs.extend(inputs.into_iter().map(|input| (batch.tick, input)));
    }
    batch.tick += *bytes.choose(&[0, 1, 6, 12, 30, 59])?;
    let corrupted_field = match bytes.int_in_range(0..=15)? {
        1 => Some(&mut batch.epoch),
        2 => Some(&mut batch.first_index),
        3 => Some(&mut batch.tick),
        4 => batch.inputs.last_mut().map(|(tick, _)| tick),
        _ => None,
    };
    if let Some(number) = corrupted_field {
        *number = *bytes.choose(&[0, number.wrapping_sub(1), *number + 1, u32::MAX])?;
    }
    Ok(batch)
}
