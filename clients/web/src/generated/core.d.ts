/* tslint:disable */
/* eslint-disable */

import type { ClientMessage, Handling, Key, LocalSetup, LocalViewModel, QueueViewModel, ReplayCommand, ReplayInfo, ReplayPosition, RoomViewModel, RuleOption, Rules, Ruleset, SoloMode } from "./types";
import type { Painter } from "../game/painter";
import type { PadButton, Preferences } from "../settings";



export class LocalPlay {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * A game for previewing `handling`.
     */
    static createPreview(now: number, handling: Handling, seed: Uint8Array | number[]): LocalPlay;
    draw(now: number, painter: Painter): void;
    handleKey(now: number, slot: number, key: Key, is_pressed: boolean): void;
    /**
     * `seed` is 32 random bytes.
     */
    constructor(now: number, setup: LocalSetup, seed: Uint8Array | number[]);
    releaseKeys(now: number): void;
    restart(now: number): void;
    /**
     * The seed of the current game's piece sequence.
     */
    seed(): Uint8Array;
    setDemoBot(now: number, level?: number | null): void;
    setHandling(handling: Handling): void;
    setPaused(now: number, is_paused: boolean): void;
    takeViewModel(now: number): LocalViewModel | null;
}

export class OnlineRoom {
    free(): void;
    [Symbol.dispose](): void;
    /**
     * Copies the local board into an offline game. `seed` is 32 random bytes.
     */
    continueOffline(now: number, seed: Uint8Array | number[]): LocalPlay | undefined;
    draw(now: number, painter: Painter): void;
    /**
     * Advances to `now` and sends the queued messages on `socket`.
     */
    flushOutgoing(now: number, socket: { send(bytes: Uint8Array<ArrayBuffer>): void }): void;
    handleConnected(now: number): void;
    handleDisconnected(): void;
    handleFrame(now: number, bytes: Uint8Array | number[]): void;
    handleKey(now: number, key: Key, is_pressed: boolean): void;
    isConnectionDead(now: number): boolean;
    /**
     * With no `session` token, the client is a spectator.
     */
    constructor(session: string | null | undefined, seat_token: string | null | undefined, handling: Handling);
    releaseKeys(now: number): void;
    /**
     * Returns false, and drops `message`, if disconnected.
     */
    sendMessage(message: ClientMessage): boolean;
    setHidden(now: number, is_hidden: boolean): void;
    takeViewModel(now: number): RoomViewModel | null;
}

export class OpenReplay {
    free(): void;
    [Symbol.dispose](): void;
    command(command: ReplayCommand): void;
    createPracticeGame(now: number, handling: Handling): LocalPlay;
    draw(now: number, painter: Painter): void;
    fumen(): string;
    info(): ReplayInfo;
    /**
     * Throws if `file` is invalid or does not reproduce its recorded result.
     */
    constructor(file: Uint8Array | number[]);
    position(): ReplayPosition;
}

export class RankedQueue {
    free(): void;
    [Symbol.dispose](): void;
    acceptOffer(): void;
    flushOutgoing(now: number, socket: { send(bytes: Uint8Array<ArrayBuffer>): void }): void;
    getViewModel(): QueueViewModel;
    handleConnected(now: number, session_token: string): void;
    handleDisconnected(): void;
    /**
     * Returns true if `bytes` contained an offer.
     */
    handleFrame(now: number, bytes: Uint8Array | number[]): boolean;
    isConnectionDead(now: number): boolean;
    constructor();
}

export function applyPreferences(preferences: Preferences): void;

/**
 * Simulates `recording` and returns its checksums, for comparison with a native build.
 */
export function checksums(recording: Uint8Array | number[]): Uint32Array;

/**
 * Constants and defaults, so that the web client does not duplicate them.
 */
export function facts(): { subprotocol: string; close_update_needed: number; name_chars_max: number; chat_chars_max: number; replay_bytes_max: number; seats_max: number; bot_level_max: number; rulesets: Ruleset[]; handling: Handling };

/**
 * The solo mode whose leaderboard accepts `rules`, if any.
 */
export function findSoloMode(rules: Rules): SoloMode | null;

export function formatKeyName(code: string): string;

export function formatRoomCode(code: string): string;

export function formatTeamName(team: number): string;

/**
 * The sample rate of all clips, and the gain of each volume setting.
 */
export function getAudioConfig(): { sample_rate: number; effects: number; music: number };

export function getDefaultPreferences(): Preferences;

/**
 * The leaderboard modes of `ruleset`.
 */
export function getLeaderboardModes(ruleset: Ruleset): import('./types').LeaderboardMode[];

export function getPadButtonName(button: PadButton): string;

export function getReconnectDelayMs(failure_count: number): number;

export function getRuleOptions(ruleset: Ruleset): RuleOption[];

/**
 * Returns each colour of `theme` as its CSS variable name and `0xRRGGBB`.
 */
export function getThemeColours(theme: Preferences['look']['theme']): [string, number][];

export function handlePadButton(now: number, pad: number, button: PadButton, is_pressed: boolean): { slot: number; key: Key; is_pressed: boolean } | null;

/**
 * The page path for `text`, which is a room code or link. Undefined if `text` has no digits.
 */
export function parseRoomPath(text: string): string | undefined;

/**
 * Passes the clips due shortly after `now` to `sink`. `now` is in seconds on the audio clock.
 */
export function playMusic(now: number, sink: { play(samples: Float32Array, start: number): void }): void;

/**
 * `source` identifies a key or touch point. Returns true if the press should be sent to the board.
 */
export function pressSource(now: number, source: string, slot: number, key: Key): boolean;

export function releaseSource(source: string): { slot: number; key: Key } | null;

export function releaseSources(): void;

export function renderCue(cue: unknown): Float32Array;

/**
 * The default rules of `ruleset` for solo `mode`, or for versus play if `mode` is null.
 */
export function standardRules(ruleset: Ruleset, mode: SoloMode | null): Rules;

/**
 * Returns the button changes since the previous call for `pad`.
 */
export function updatePad(pad: number, buttons: number, x: number, y: number): [PadButton, boolean][];

/**
 * Returns `preferences` with defaults for missing fields. Throws if a value is invalid.
 */
export function validatePreferences(preferences: object): Preferences;

/**
 * Throws an error that names the field if `rules` is invalid.
 */
export function validateRules(rules: Rules): void;

export type InitInput = RequestInfo | URL | Response | BufferSource | WebAssembly.Module;

export interface InitOutput {
    readonly memory: WebAssembly.Memory;
    readonly __wbg_localplay_free: (a: number, b: number) => void;
    readonly __wbg_onlineroom_free: (a: number, b: number) => void;
    readonly __wbg_openreplay_free: (a: number, b: number) => void;
    readonly __wbg_rankedqueue_free: (a: number, b: number) => void;
    readonly applyPreferences: (a: number, b: number) => void;
    readonly checksums: (a: number, b: number, c: number) => void;
    readonly facts: (a: number) => void;
    readonly findSoloMode: (a: number, b: number) => void;
    readonly formatKeyName: (a: number, b: number, c: number) => void;
    readonly formatRoomCode: (a: number, b: number, c: number) => void;
    readonly formatTeamName: (a: number, b: number) => void;
    readonly getAudioConfig: (a: number) => void;
    readonly getDefaultPreferences: (a: number) => void;
    readonly getLeaderboardModes: (a: number, b: number) => void;
    readonly getPadButtonName: (a: number, b: number) => void;
    readonly getReconnectDelayMs: (a: number) => number;
    readonly getRuleOptions: (a: number, b: number) => void;
    readonly getThemeColours: (a: number, b: number) => void;
    readonly handlePadButton: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly localplay_createPreview: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly localplay_draw: (a: number, b: number, c: number) => void;
    readonly localplay_handleKey: (a: number, b: number, c: number, d: number, e: number, f: number) => void;
    readonly localplay_new: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly localplay_releaseKeys: (a: number, b: number) => void;
    readonly localplay_restart: (a: number, b: number) => void;
    readonly localplay_seed: (a: number, b: number) => void;
    readonly localplay_setDemoBot: (a: number, b: number, c: number, d: number) => void;
    readonly localplay_setHandling: (a: number, b: number, c: number) => void;
    readonly localplay_setPaused: (a: number, b: number, c: number) => void;
    readonly localplay_takeViewModel: (a: number, b: number, c: number) => void;
    readonly onlineroom_continueOffline: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly onlineroom_draw: (a: number, b: number, c: number) => void;
    readonly onlineroom_flushOutgoing: (a: number, b: number, c: number) => void;
    readonly onlineroom_handleConnected: (a: number, b: number) => void;
    readonly onlineroom_handleDisconnected: (a: number) => void;
    readonly onlineroom_handleFrame: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly onlineroom_handleKey: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly onlineroom_isConnectionDead: (a: number, b: number) => number;
    readonly onlineroom_new: (a: number, b: number, c: number, d: number, e: number, f: number) => void;
    readonly onlineroom_releaseKeys: (a: number, b: number) => void;
    readonly onlineroom_sendMessage: (a: number, b: number, c: number) => void;
    readonly onlineroom_setHidden: (a: number, b: number, c: number) => void;
    readonly onlineroom_takeViewModel: (a: number, b: number, c: number) => void;
    readonly openreplay_command: (a: number, b: number, c: number) => void;
    readonly openreplay_createPracticeGame: (a: number, b: number, c: number, d: number) => void;
    readonly openreplay_draw: (a: number, b: number, c: number) => void;
    readonly openreplay_fumen: (a: number, b: number) => void;
    readonly openreplay_info: (a: number, b: number) => void;
    readonly openreplay_new: (a: number, b: number, c: number) => void;
    readonly openreplay_position: (a: number, b: number) => void;
    readonly parseRoomPath: (a: number, b: number, c: number) => void;
    readonly playMusic: (a: number, b: number) => void;
    readonly pressSource: (a: number, b: number, c: number, d: number, e: number, f: number) => void;
    readonly rankedqueue_acceptOffer: (a: number) => void;
    readonly rankedqueue_flushOutgoing: (a: number, b: number, c: number) => void;
    readonly rankedqueue_getViewModel: (a: number, b: number) => void;
    readonly rankedqueue_handleConnected: (a: number, b: number, c: number, d: number) => void;
    readonly rankedqueue_handleDisconnected: (a: number) => void;
    readonly rankedqueue_handleFrame: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly rankedqueue_isConnectionDead: (a: number, b: number) => number;
    readonly rankedqueue_new: () => number;
    readonly releaseSource: (a: number, b: number, c: number) => void;
    readonly releaseSources: () => void;
    readonly renderCue: (a: number, b: number) => void;
    readonly standardRules: (a: number, b: number, c: number) => void;
    readonly updatePad: (a: number, b: number, c: number, d: number, e: number) => void;
    readonly validatePreferences: (a: number, b: number) => void;
    readonly validateRules: (a: number, b: number) => void;
    readonly __wbindgen_export: (a: number, b: number) => number;
    readonly __wbindgen_export2: (a: number, b: number, c: number, d: number) => number;
    readonly __wbindgen_export3: (a: number, b: number, c: number) => void;
    readonly __wbindgen_export4: (a: number) => void;
    readonly __wbindgen_add_to_stack_pointer: (a: number) => number;
}

export type SyncInitInput = BufferSource | WebAssembly.Module;

/**
 * Instantiates the given `module`, which can either be bytes or
 * a precompiled `WebAssembly.Module`.
 *
 * @param {{ module: SyncInitInput }} module - Passing `SyncInitInput` directly is deprecated.
 *
 * @returns {InitOutput}
 */
export function initSync(module: { module: SyncInitInput } | SyncInitInput): InitOutput;

/**
 * If `module_or_path` is {RequestInfo} or {URL}, makes a request and
 * for everything else, calls `WebAssembly.instantiate` directly.
 *
 * @param {{ module_or_path: InitInput | Promise<InitInput> }} module_or_path - Passing `InitInput` directly is deprecated.
 *
 * @returns {Promise<InitOutput>}
 */
export default function __wbg_init (module_or_path?: { module_or_path: InitInput | Promise<InitInput> } | InitInput | Promise<InitInput>): Promise<InitOutput>;
