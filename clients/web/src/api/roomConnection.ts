import { signal } from "@preact/signals";
import { showToast } from "../components/Toasts";
import { getConstants } from "../constants";
import { playAlert } from "../game/alert";
import { generateSeed } from "../game/localGame";
import type { Painter } from "../game/painter";
import { getReconnectDelayMs, type LocalPlay, OnlineRoom } from "../generated/core";
import type { ApiError, ClientMessage, Key, RoomViewModel } from "../generated/types";
import { settings } from "../settings";
import { loadItem, storeItem } from "../storage";
import { clearSession, getSessionToken } from "./session";
import { ReconnectingSocket } from "./socket";

const FLUSH_INTERVAL_MS = 100;
const LEAVE_TIMEOUT_MS = 30_000;

/** The rooms that this tab created for a quick game, in which it sends `ready` on joining. */
export const autoReadyRoomCodes = new Set<string>();

/** The connection to one room. It passes frames between the socket and the WebAssembly client. */
export class RoomConnection {
  readonly viewModel = signal<RoomViewModel | null>(null);
  readonly fatalError = signal<Pick<ApiError, "code" | "message"> | null>(null);
  /** Whether a solo player has asked for a pause. */
  readonly isPaused = signal(false);
  private core?: OnlineRoom;
  private socket?: ReconnectingSocket;
  private sessionFailureCount = 0;
  private hasRenewedSession = false;
  private isLeaving = false;
  private readonly closing = new AbortController();

  constructor(
    private readonly code: string,
    private readonly isWatching: boolean,
  ) {
    const flushTimer = setInterval(() => this.flushOutgoing(performance.now()), FLUSH_INTERVAL_MS);
    const { signal: closeSignal } = this.closing;
    closeSignal.addEventListener("abort", () => clearInterval(flushTimer));
    const syncVisibility = () => this.setPaused(this.isPaused.peek());
    document.addEventListener("visibilitychange", syncVisibility, { signal: closeSignal });
    this.joinRoom();
  }

  /** Joins as the current account, keeping this tab's seat if it has one. */
  async joinRoom(): Promise<void> {
    let session: string | undefined;
    try {
      session = this.isWatching ? undefined : await getSessionToken();
    } catch (error) {
      showToast(error);
      setTimeout(
        () => this.closing.signal.aborted || this.joinRoom(),
        getReconnectDelayMs(this.sessionFailureCount++),
      );
      return;
    }
    if (this.closing.signal.aborted) return;
    this.releaseResources();
    // The seat token is per tab: a reload regains the seat, and another tab is another member.
    this.core = new OnlineRoom(
      session,
      loadItem<string>("sessionStorage", `seat.${this.code}`),
      settings.value.handling,
    );
    this.core.setHidden(performance.now(), document.hidden || this.isPaused.peek());
    this.fatalError.value = null;
    this.openSocket();
  }

  private openSocket(): void {
    this.socket = new ReconnectingSocket(`${this.isWatching ? "watch" : "room"}=${this.code}`, {
      protocol: getConstants().subprotocol,
      onOpen: () => {
        this.runAndFlush((core, now) => core.handleConnected(now));
        if (this.isLeaving && this.trySend("leave")) this.dispose();
      },
      onMessage: (data) => {
        if (data instanceof ArrayBuffer)
          this.runAndFlush((core, now) => core.handleFrame(now, new Uint8Array(data)));
      },
      onDisconnect: (closeCode) => {
        this.core?.handleDisconnected();
        if (closeCode !== getConstants().close_update_needed) return;
        const message = "The server has been updated. Reload the page to carry on.";
        this.handleFatalError({ code: "update_needed", field: null, message });
      },
    });
  }

  private releaseResources(): void {
    this.socket?.close();
    this.socket = undefined;
    this.core?.free();
    this.core = undefined;
  }

  private runAndFlush(action: (core: OnlineRoom, now: number) => void): void {
    const now = performance.now();
    if (this.core) action(this.core, now);
    this.flushOutgoing(now);
  }

  private flushOutgoing(now: number): void {
    if (!this.core) return;
    if (this.core.isConnectionDead(now)) this.socket?.reconnect();
    if (this.socket?.isOpen) this.core.flushOutgoing(now, this.socket);
    const viewModel = this.core.takeViewModel(now);
    if (viewModel?.ended_by) this.handleFatalError(viewModel.ended_by);
    else if (viewModel) this.applyViewModel(viewModel);
  }

  private applyViewModel(viewModel: RoomViewModel): void {
    const previous = this.viewModel.peek();
    // Retain the previous view model until a new client has received the room.
    if (!viewModel.room) return;
    this.viewModel.value = viewModel;
    if (viewModel.is_connected) {
      this.socket?.resetBackoff();
      this.hasRenewedSession = false;
    }
    if (viewModel.seat_token !== previous?.seat_token && viewModel.seat_token)
      storeItem("sessionStorage", `seat.${this.code}`, viewModel.seat_token);
    for (const apiError of viewModel.refusals) showToast(apiError.message);
    const isNewGame =
      viewModel.game?.has_board && !(previous?.game?.id === viewModel.game.id && previous.game.has_board);
    if (isNewGame && document.hidden) playAlert();
    if (viewModel.member !== null && autoReadyRoomCodes.delete(this.code))
      this.sendOrShowError({ ready: true });
  }

  private handleFatalError(apiError: ApiError): void {
    this.releaseResources();
    if (apiError.code === "unknown_session" && !this.hasRenewedSession) {
      this.hasRenewedSession = true;
      clearSession();
      this.joinRoom();
    } else {
      this.fatalError.value = apiError;
    }
  }

  /** Returns false, and drops `message`, if disconnected. */
  trySend(message: ClientMessage): boolean {
    let isSent = false;
    this.runAndFlush((core) => {
      isSent = core.sendMessage(message);
    });
    return isSent;
  }

  sendOrShowError(message: ClientMessage): boolean {
    const isSent = this.trySend(message);
    if (!isSent) showToast("Not connected. Try again in a moment.");
    return isSent;
  }

  handleKey(time: number, key: Key, isDown: boolean): void {
    this.runAndFlush((core) => core.handleKey(time, key, isDown));
  }

  setPaused(isPaused: boolean): void {
    this.isPaused.value = isPaused;
    this.runAndFlush((core, now) => core.setHidden(now, document.hidden || isPaused));
  }

  /** Copies the local board into an offline game. */
  continueOffline(): LocalPlay | undefined {
    return this.core?.continueOffline(performance.now(), generateSeed());
  }

  releaseKeys(): void {
    this.runAndFlush((core, now) => core.releaseKeys(now));
  }

  draw(now: number, painter: Painter): void {
    this.core?.draw(now, painter);
    this.flushOutgoing(now);
  }

  /** Releases the seat if `isLeaving`. Otherwise the server reserves it, as for a reload. */
  close(isLeaving: boolean): void {
    if (this.isLeaving) return;
    this.isLeaving = isLeaving;
    // If disconnected, retry for `LEAVE_TIMEOUT_MS`, so that the other members need not wait for the seat to expire.
    if (isLeaving && this.core && !this.trySend("leave")) setTimeout(() => this.dispose(), LEAVE_TIMEOUT_MS);
    else this.dispose();
  }

  private dispose(): void {
    this.closing.abort();
    this.releaseResources();
  }
}
