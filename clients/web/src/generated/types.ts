// Generated from the Rust sources by clients/web/build.
export type Account = { id: number, name: string, 
/**
 * A guest has no password, and so only one session.
 */
is_guest: boolean, is_admin: boolean, is_muted: boolean, is_banned: boolean, };
export type AllowedValues = "toggle" | { "range": [number, number] } | { "choice": Array<string> };
export type ApiError = { code: ErrorCode, 
/**
 * A sentence that can be shown to a person.
 */
message: string, 
/**
 * The name of the invalid field, if there is one.
 */
field: string | null, };
export type AttackTable = "none" | "guideline" | "multiplier" | "plain" | "grey_rows";
export type BoardEnd = { tick: number, cause: EndCause, };
export type BracketEnding = "played" | "forfeit" | "walkover" | "referee";
export type BracketSection = "main" | "winners" | "losers" | "grand_final";
export type Challenge = { id: string, rules: Rules, 
/**
 * Null if the creator's account has been deleted.
 */
maker: string | null, leaders: Array<LeaderboardEntry>, };
export type ChatLine = { 
/**
 * The line's sequence number within its room.
 */
number: number, name: string, text: string, };
export type ClaimLink = { entrant: number, name: string, link: string, qr: QrCode, };
export type ClientMessage = { "ready": boolean } | { "role": Role } | { "chat": string } | { "handling": Handling } | "leave" | { "settings": RoomSettings } | { "handicap": { member: number, handicap: Handicap, } } | { "add_bot": { level: number, } } | { "remove": { member: number, } } | "restart" | { "targeting": Targeting } | { "team": { member: number, team: number, } };
export type CommandEffects = { summary: string, effects: Array<string>, 
/**
 * Games that the command voids, and games that it restores.
 */
voided_games: Array<string>, restored_games: Array<string>, };
export type CreateChallengeRequest = { "game": string } | { "room": string } | { "pieces": { rules: Rules, seed: string, } };
export type CreateRoomResponse = { code: string, 
/**
 * Lets its holder watch the room, but not join it.
 */
watch_code: string, };
export type EndCause = "topped_out" | "goal" | "time_up" | "forfeit";
export type EntrantState = "entered" | "withdrawn" | "disqualified" | "absent";
export type EntrantView = { id: number, name: string, 
/**
 * Null for an entrant who is not in the bracket.
 */
seed: number | null, bot: number | null, is_claimed: boolean, is_checked_in: boolean, state: EntrantState, qualifier: QualifierResult | null, };
export type ErrorCode = "update_needed" | "malformed" | "too_large" | "too_fast" | "not_found" | "unknown_room" | "unknown_session" | "server_full" | "room_full" | "spectators_full" | "seats_full" | "not_joined" | "not_allowed" | "set_in_progress" | "invalid_setting" | "out_of_order" | "impossible_tick" | "replaced" | "removed" | "unavailable" | "name_taken" | "wrong_password" | "banned" | "watch_only" | "internal";
export type GameKind = "room" | "ranked" | "tournament" | "solo" | "challenge";
export type GameRecord = { id: string, 
/**
 * Null for a draw or an unfinished game.
 */
winner: string | null, };
export type GameResult = { id: string, ruleset: Ruleset, kind: GameKind, finished_at: number, 
/**
 * By seat.
 */
players: Array<PlayerResult>, 
/**
 * Why a solo game is excluded from the leaderboards, or why the ranked set that this game ended gave its winner no
 * rating.
 */
unranked: UnrankedReason | null, 
/**
 * True while the result is not yet durable, so that a crash could undo it.
 */
is_provisional: boolean, };
export type GameViewModel = { id: string, rules: Rules, phase: Phase, has_board: boolean, 
/**
 * Empty until the game is over, as is `summaries`.
 */
headline: string, summaries: Array<PlayerSummary>, };
export type GravityCurve = "levels" | "timed";
export type Handicap = { attack_percent: number, gravity_percent: number, start_level: number | null, };
export type Handling = { 
/**
 * Ticks from a sideways press to its first repeat: 1 to 20.
 */
das: number, 
/**
 * Ticks between repeats: 0 (straight to the wall) to 5.
 */
arr: number, 
/**
 * Soft drop as a multiple of gravity: 5 to 40, or null for instant.
 */
soft_drop: number | null, 
/**
 * Ticks of charge lost when a piece held against a wall turns or is replaced: 0 to 20.
 */
dcd: number, 
/**
 * Whether a held direction keeps its charge while the other is tapped.
 */
keep_charge: boolean, 
/**
 * Whether a turn key that is held when a piece appears applies at once.
 */
initial_turn: boolean, 
/**
 * The same for the hold key.
 */
initial_hold: boolean, };
export type HeadToHeadRecord = { opponent: number, name: string, wins: number, losses: number, draws: number, };
export type ImportPreview = { 
/**
 * Headings, or "Column 1" and so on.
 */
columns: Array<string>, column: number, has_header: boolean, 
/**
 * Sorted by seed, then by input order.
 */
entrants: Array<ImportedEntrant>, problems: Array<string>, };
export type ImportedEntrant = { name: string, seed: number | null, };
export type Key = "left" | "right" | "soft_drop" | "hard_drop" | "clockwise" | "counter_clockwise" | "half_turn" | "hold";
export type Kicks = "none" | "nudge" | "srs" | "srs_plus";
export type LeaderboardEntry = { 
/**
 * The id of the game and of its replay.
 */
id: string, username: string, 
/**
 * Points; or milliseconds where there is a line goal; or a rating.
 */
score: number, rank: number, player: number, is_guest: boolean, achieved_at: number, };
export type LeaderboardMode = "marathon" | "sprint" | "ultra" | "ranked";
export type LeaderboardPeriod = "all_time" | "week";
export type LeaderboardRanks = { all_time: number | null, week: number | null, challenge: number | null, };
export type ListChanges<T> = { length: number, items: Array<[number, T]>, };
export type LocalSetup = { rules: Rules, handling: Handling, 
/**
 * From left to right. A single human slot is a solo game.
 */
chairs: Array<Occupant>, };
export type LocalViewModel = { phase: Phase, chairs: Array<Occupant>, 
/**
 * Empty until the game is over, as is `summaries`.
 */
headline: string, summaries: Array<PlayerSummary>, };
export type Member = { id: number, name: string, role: Role, ready: boolean, connected: boolean, bot: boolean, handicap: Handicap, 
/**
 * From 0, for a player in a room with teams.
 */
team: number | null, };
export type ModerationAction = { "rename": string } | { "mute": boolean } | { "ban": boolean } | "kick";
export type NewEntrant = { name: string, 
/**
 * 1-based. Ignored after the start.
 */
seed: number | null, 
/**
 * A bot's level.
 */
bot: number | null, };
export type NodeLoad = { 
/**
 * The node's cluster address; null for a single-node server.
 */
address: string | null, version: string, uptime_ms: number, rooms: number, 
/**
 * Rooms in which a set or a solo game is being played.
 */
games: number, 
/**
 * Connected room members, excluding hosted bots.
 */
players: number, spectators: number, bots: number, 
/**
 * Tournaments that are in memory.
 */
tournaments: number, 
/**
 * WebSockets and HTTP connections.
 */
connections: number, writes_waiting: number, 
/**
 * Whether the last database write failed.
 */
is_store_failing: boolean, 
/**
 * Records that the database rejected repeatedly, which are retained in the data directory.
 */
records_set_aside: number, 
/**
 * CPU time on all cores since the process started.
 */
cpu_ms: number, 
/**
 * Resident set size; null except on Linux.
 */
memory_bytes: number | null, };
export type Occupant = "free" | "person" | { "bot": number };
export type OneTimeToken = { ticket: string, };
export type PageChanges = { from: string, 
/**
 * The new page, with `entrants`, `sets`, `standings` and `log` empty.
 */
rest: TournamentPage, entrants: ListChanges<EntrantView>, sets: ListChanges<SetView>, standings: ListChanges<TournamentStanding>, log: ListChanges<TournamentLogLine>, };
export type PendingMatch = { code: string, name: string, 
/**
 * Its tournament's id, or null for a ranked set.
 */
tournament: string | null, };
export type PersonalBest = { ruleset: Ruleset, mode: LeaderboardMode, row: LeaderboardEntry, };
export type Phase = "countdown" | "playing" | "paused" | "over";
export type PlayerResult = { name: string, 
/**
 * Null for a bot or a deleted account.
 */
player: number | null, place: number, score: number, lines: number, pieces: number, attack: number, ticks: number, };
export type PlayerSummary = { name: string, place: number, end: BoardEnd | null, figures: Array<StatLabel>, };
export type Profile = { id: number, name: string, is_guest: boolean, joined_at: number, bests: Array<PersonalBest>, ratings: Array<Rating>, 
/**
 * For the profile's owner, their most frequent opponents; for another viewer, only the record against that viewer.
 */
rivalries: Array<HeadToHeadRecord>, };
export type QrCode = { 
/**
 * The width and height in modules, excluding the quiet zone.
 */
size: number, 
/**
 * SVG path data for the dark modules, to be stroked one unit wide.
 */
path: string, };
export type Qualifier = { 
/**
 * On the server's clock. The server reports the expiry as a match event.
 */
closes_at: number, is_open: boolean, };
export type QualifierResult = { 
/**
 * Higher is better.
 */
merit: number, 
/**
 * The formatted result, such as a time.
 */
text: string, game: string, };
export type QueueOutcome = { "matched": { code: string, } } | { "ended": { message: string, is_session_expired: boolean, } };
export type QueueViewModel = { status: string, 
/**
 * While an opponent is offered, the time by which to accept.
 */
offer_deadline: number | null, 
/**
 * Set once the player is no longer queued.
 */
outcome: QueueOutcome | null, };
export type Rating = { ruleset: Ruleset, rating: number, deviation: number, sets: number, 
/**
 * A provisional rating is excluded from the leaderboard.
 */
is_provisional: boolean, 
/**
 * After each of the latest sets, oldest first.
 */
history: Array<RatingPoint>, };
export type RatingPoint = { at: number, rating: number, };
export type ReplayCommand = { "play": boolean } | { "seek": number } | { "speed": number } | { "focus": number } | "next_piece" | "previous_piece";
export type ReplayInfo = { rules: Rules, names: Array<string>, ticks: number, chart_label: string, 
/**
 * For each seat, its running total at evenly spaced ticks from the start to the end.
 */
chart: Array<Array<number>>, };
export type ReplayPosition = { tick: number, is_playing: boolean, speed_percent: number, 
/**
 * The seat that stepping, practice and export apply to.
 */
focus: number, };
export type Role = "player" | "spectator";
export type RoomDescription = { score: Array<SetScore>, games: Array<GameRecord>, 
/**
 * True while the latest result is not yet durable, so that a crash could undo it.
 */
is_provisional: boolean, 
/**
 * The watch code, if the room was requested by that.
 */
code: string, 
/**
 * Lets its holder watch the room, but not join it.
 */
watch_code: string, name: string, ruleset: Ruleset, status: RoomStatus, first_to: number, seats: number, players: Array<string>, };
export type RoomInfo = { code: string, settings: RoomSettings, status: RoomStatus, host: number | null, members: Array<Member>, 
/**
 * The running set, or else the last one.
 */
score: Array<SetScore>, result: SetResult | null, occasion: RoomKind, };
export type RoomKind = "casual" | { "solo": SoloInfo } | { "fixture": ScheduledInfo };
export type RoomListing = { 
/**
 * The watch code, if the room was requested by that.
 */
code: string, 
/**
 * Lets its holder watch the room, but not join it.
 */
watch_code: string, name: string, ruleset: Ruleset, status: RoomStatus, first_to: number, seats: number, players: Array<string>, };
export type RoomLoad = { is_public: boolean, 
/**
 * Spectators connected to the room's own node.
 */
spectators: number, 
/**
 * The cluster address of the room's node; null for a single-node server.
 */
node: string | null, 
/**
 * The watch code, if the room was requested by that.
 */
code: string, 
/**
 * Lets its holder watch the room, but not join it.
 */
watch_code: string, name: string, ruleset: Ruleset, status: RoomStatus, first_to: number, seats: number, players: Array<string>, };
export type RoomSettings = { name: string, 
/**
 * Whether the room is listed. Anyone with the code can enter either way.
 */
public: boolean, seats: number, 
/**
 * 0 for a free-for-all.
 */
teams: number, first_to: number, 
/**
 * Each player's total pause budget for one set of a duel.
 */
allowance_seconds: number, rules: Rules, 
/**
 * The maximum number of hard drops a second for a bot; 0 for no limit.
 */
bot_pace: number, };
export type RoomStatus = "waiting" | "playing" | "finished";
export type RoomViewModel = { is_connected: boolean, round_trip_ms: number | null, 
/**
 * The server time of this snapshot, for counting down to the room's deadlines.
 */
server_ms: number | null, 
/**
 * Set if reconnecting is useless.
 */
ended_by: ApiError | null, 
/**
 * Errors for requests rejected since the previous view model.
 */
refusals: Array<ApiError>, room: RoomInfo | null, member: number | null, seat_token: string | null, chat: Array<ChatLine>, game: GameViewModel | null, 
/**
 * Set once the set has finished.
 */
set_result: SetResultViewModel | null, 
/**
 * Whether the latest result is not yet durable on the server.
 */
is_provisional: boolean, };
export type RuleOption = { field: Exclude<keyof Rules, 'ruleset'>, allowed: AllowedValues, };
export type Rules = { ruleset: Ruleset, start_level: number, 
/**
 * The speed slider of colourful and nightmare.
 */
speed: number, gravity: GravityCurve, gravity_percent: number, kicks: Kicks, previews: number, hold: boolean, ghost: boolean, hard_drop: boolean, 
/**
 * Ticks at rest before a lock. At 0 a piece locks when a fall is blocked.
 */
lock_delay_ticks: number, attack: AttackTable, attack_percent: number, garbage_delay_ticks: number, 
/**
 * The maximum number of garbage rows inserted after one lock.
 */
garbage_cap: number, 
/**
 * Classic: only a hard drop scores drop points, and a clear is scored at the level before it.
 */
casual: boolean, 
/**
 * Whether cells are coloured singly, with runs and stars.
 */
colours: boolean, 
/**
 * The first board to clear this many lines wins; 0 for no goal.
 */
line_goal: number, 
/**
 * 0 for no limit.
 */
time_limit_seconds: number, };
export type Ruleset = "modern" | "classic" | "cascade" | "colourful" | "nightmare" | "arcade";
export type ScheduledInfo = { purpose: ScheduledPurpose, 
/**
 * The time at which players who are not ready forfeit. Null once the set has started, and while it is held.
 */
ready_by_ms: number | null, 
/**
 * Prevented from starting by a caster.
 */
is_held: boolean, 
/**
 * Paused by a referee.
 */
is_paused: boolean, };
export type ScheduledPurpose = "ranked" | { "tournament": string };
export type ServerInfo = { version: string, 
/**
 * The origin to use in invite links, if it differs from the request's.
 */
invite_origin: string | null, policy: ServerPolicy, };
export type ServerLoad = { 
/**
 * One entry for each node that responded.
 */
nodes: Array<NodeLoad>, 
/**
 * The 100 rooms with the most members and spectators, including private rooms.
 */
rooms: Array<RoomLoad>, };
export type ServerPolicy = { chat: boolean, public_rooms: boolean, };
export type SessionResponse = { 
/**
 * Sent afterwards as a bearer token.
 */
token: string, 
/**
 * The normalized display name.
 */
name: string, player: number, };
export type SetEnd = "won" | "forfeit" | "referee_call" | "no_show";
export type SetGame = { id: string, 
/**
 * The winning side, or none for a draw.
 */
winner: number | null, };
export type SetResult = { 
/**
 * Between teams, one member of the winning team.
 */
winner: number | null, end: SetEnd, };
export type SetResultViewModel = { headline: string, 
/**
 * Such as `2 – 1`, if there are exactly two sides.
 */
score: string | null, 
/**
 * The wins of each side, for display if `score` is `None`.
 */
games_won: string, 
/**
 * The reason for an early end.
 */
note: string | null, 
/**
 * Empty if nobody has requested a rematch.
 */
rematch_status: string, };
export type SetRoom = { set: number, code: string, };
export type SetScore = { member: number, name: string, wins: number, team: number | null, };
export type SetStatus = "waiting" | "ready" | "playing" | "finished";
export type SetView = { id: number, 
/**
 * The display number.
 */
number: number, section: BracketSection, 
/**
 * 1-based, within the section.
 */
round: number, round_label: string, 
/**
 * 0-based, within the round, counting byes.
 */
position: number, first_to: number, status: SetStatus, 
/**
 * The names of the players that are already known.
 */
players: Array<string>, slots: [SlotView, SlotView], winner: string | null, winner_side: number | null, 
/**
 * With no winner, both players lost.
 */
ending: BracketEnding | null, winner_to: number | null, loser_to: number | null, games: Array<SetGame>, is_held: boolean, is_paused: boolean, needs_referee: boolean, attempt: number, };
export type SlotView = { entrant: number | null, name: string | null, seed: number | null, wins: number, 
/**
 * Such as "Winner of 12", while the entrant is unknown.
 */
placeholder: string | null, };
export type SoloInfo = { challenge: string | null, 
/**
 * The id of the tournament, if the game is a qualifier.
 */
tournament: string | null, 
/**
 * Why the game will be excluded from the global leaderboards, if it will.
 */
unranked: UnrankedReason | null, };
export type SoloMode = "marathon" | "sprint" | "ultra";
export type StaffMember = { player: number, name: string, role: StaffRole, };
export type StaffRole = "caster" | "referee" | "organiser";
export type StatLabel = { label: string, value: string, };
export type Targeting = "random" | "attackers" | "nearest_to_losing";
export type TieBreak = "buchholz" | "sonneborn_berger" | "head_to_head" | "game_difference";
export type TournamentCommand = { "change_settings": { settings: TournamentSettings, } } | { "add_entrants": { entrants: Array<NewEntrant>, } } | "sign_up" | { "rename": { entrant: number, name: string, } } | { "remove": { entrant: number, } } | { "withdraw": { entrant: number, } } | { "rejoin": { entrant: number, } } | { "unclaim": { entrant: number, } } | "open_check_in" | { "check_in": { entrant: number, is_checked_in: boolean, } } | { "seed": { order: Array<number>, } } | { "swap": { first: number, second: number, } } | { "open_qualifier": { closes_at: number, } } | "start" | { "set_result": { set: number, winner: number, wins: [number, number] | null, } } | { "double_forfeit": { set: number, } } | { "set_score": { set: number, wins: [number, number], } } | { "replay_game": { set: number, game: string | null, } } | { "pause": { set: number, is_paused: boolean, } } | { "disqualify": { entrant: number, } } | { "reinstate": { entrant: number, } } | "undo" | { "feature": { sets: Array<number>, } } | { "hold": { set: number, is_held: boolean, } } | { "cancel": { is_cancelled: boolean, } } | { "revoke_role": { player: number, } };
export type TournamentFormat = "single" | "double" | "round_robin" | "swiss";
export type TournamentLinks = { referee: string, caster: string, 
/**
 * One page of the unclaimed entrants.
 */
claims: Array<ClaimLink>, };
export type TournamentListing = { id: string, name: string, created_at: number, };
export type TournamentLogLine = { who: string, summary: string, };
export type TournamentMembership = { role: StaffRole | null, entrant: number | null, 
/**
 * Empty unless the caller is the organiser.
 */
staff: Array<StaffMember>, 
/**
 * The server's time, for comparison with the qualifier's `closes_at`.
 */
now: number, 
/**
 * True for an admin, if the organiser's account has been deleted.
 */
can_take_over: boolean, };
export type TournamentPage = { 
/**
 * Changes whenever any other field changes.
 */
edition: string, 
/**
 * The rooms of the scheduled sets.
 */
rooms: Array<SetRoom>, 
/**
 * Whether it is a single match, whose players need no links of their own.
 */
is_match: boolean, 
/**
 * True while its latest changes are not yet durable, so that a crash could undo them.
 */
is_provisional: boolean, status: TournamentStatus, is_cancelled: boolean, settings: TournamentSettings, is_check_in_open: boolean, qualifier: Qualifier | null, 
/**
 * The number of planned Swiss rounds; null before the start.
 */
swiss_rounds: number | null, 
/**
 * Sorted by seed. Entrants who are not in the bracket come last.
 */
entrants: Array<EntrantView>, 
/**
 * Sorted by id. Excludes byes, and a grand final reset until it is required.
 */
sets: Array<SetView>, standings: Array<TournamentStanding>, tie_breaks: Array<TieBreak>, featured: Array<number>, 
/**
 * The sets likely to begin soonest.
 */
up_next: Array<number>, 
/**
 * The scheduled set with the longest chain of unresolved sets that depend on it.
 */
holding_up: number | null, 
/**
 * The summary of the correction that an undo would revert.
 */
undoable: string | null, 
/**
 * Every staff action, oldest first.
 */
log: Array<TournamentLogLine>, };
export type TournamentSettings = { name: string, format: TournamentFormat, rules: Rules, first_to: number, 
/**
 * `first_to` for each round, counted back from the last. In double elimination, index 0 is the grand final, index
 * 1 is the winners' and losers' finals, and so on.
 */
last_rounds_first_to: Array<number>, 
/**
 * Whether a grand final won from the losers' side is followed by a second.
 */
grand_final_reset: boolean, 
/**
 * The default is the number of rounds that leaves one entrant unbeaten.
 */
swiss_rounds: number | null, 
/**
 * The timeout for the players of a scheduled set to become ready.
 */
ready_seconds: number, 
/**
 * The broadcast delay of the public view.
 */
delay_seconds: number, 
/**
 * Whether players may enter themselves.
 */
sign_up: boolean, is_listed: boolean, };
export type TournamentStanding = { 
/**
 * Provisional until the end. All who are still in an elimination bracket share first place.
 */
place: number, entrant: number, name: string, wins: number, losses: number, 
/**
 * One for each set won, and one for a Swiss bye.
 */
points: number, 
/**
 * The value of each of the view's `tie_breaks`.
 */
tie_breaks: Array<number>, };
export type TournamentStatus = "waiting" | "playing" | "finished";
export type UnrankedReason = "changed_rules" | "known_pieces" | "long_pause" | "bot" | "too_fast" | "removed" | "no_play";
