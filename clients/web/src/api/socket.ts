import { CONNECT_TIMEOUT_MS, IDLE_TIMEOUT_MS } from "../generated/constants";
import { getReconnectDelayMs } from "../generated/core";
import { getSocketUrl } from "./http";

interface SocketOptions {
  /** The WebSocket subprotocol. Without one, messages are JSON. */
  protocol?: string;
  /** Called before each connection attempt. The result is passed to `onOpen`. */
  getToken?: () => Promise<string>;
  onOpen(token?: string): void;
  onMessage(data: unknown): void;
  /** `closeCode` is undefined if this side ended the connection. */
  onDisconnect(closeCode?: number): void;
}

/** A WebSocket to `/ws?{query}` that reconnects with backoff until it is closed. */
export class ReconnectingSocket {
  private socket?: WebSocket;
  /** The connect timeout or the reconnect delay. */
  private timer?: ReturnType<typeof setTimeout>;
  private failureCount = 0;
  private isClosed = false;

  constructor(
    private readonly query: string,
    private readonly options: SocketOptions,
  ) {
    this.connect();
  }

  get isOpen(): boolean {
    return this.socket?.readyState === WebSocket.OPEN;
  }

  /** Drops `data` unless the socket is open. */
  send(data: string | Uint8Array<ArrayBuffer>): void {
    if (this.isOpen) this.socket?.send(data);
  }

  /** Call when the server has accepted the connection. */
  resetBackoff(): void {
    this.failureCount = 0;
  }

  reconnect(closeCode?: number): void {
    this.disconnect();
    this.options.onDisconnect(closeCode);
    if (!this.isClosed)
      this.timer = setTimeout(() => this.connect(), getReconnectDelayMs(this.failureCount++));
  }

  close(): void {
    this.isClosed = true;
    this.disconnect();
  }

  private async connect(): Promise<void> {
    const token = await this.options.getToken?.().catch(() => null);
    if (this.isClosed) return;
    if (token === null) return this.reconnect();
    const socket = new WebSocket(getSocketUrl(this.query), this.options.protocol);
    this.socket = socket;
    this.timer = setTimeout(() => this.isOpen || this.reconnect(), CONNECT_TIMEOUT_MS);
    socket.binaryType = "arraybuffer";
    socket.onopen = () => this.options.onOpen(token);
    socket.onmessage = ({ data }) => this.options.onMessage(data);
    socket.onclose = ({ code }) => this.reconnect(code);
  }

  private disconnect(): void {
    clearTimeout(this.timer);
    if (this.socket) Object.assign(this.socket, { onopen: null, onmessage: null, onclose: null }).close();
    this.socket = undefined;
  }
}

/** Opens a reconnecting JSON socket, which joins with the result of `getToken` if that is given. */
export function openJsonSocket<Message>(
  query: string,
  { getToken, onMessage }: { getToken?: () => Promise<string>; onMessage(message: Message): void },
) {
  // A dead connection may never emit `close`, so an idle one is pinged and then dropped.
  let idleTimer: ReturnType<typeof setTimeout> | undefined;
  const resetIdleTimeout = () => {
    clearTimeout(idleTimer);
    idleTimer = setTimeout(() => {
      socket.send(JSON.stringify({ ping: 0 }));
      idleTimer = setTimeout(() => socket.reconnect(), IDLE_TIMEOUT_MS);
    }, IDLE_TIMEOUT_MS);
  };
  const socket: ReconnectingSocket = new ReconnectingSocket(query, {
    getToken,
    onOpen(token) {
      if (token) socket.send(JSON.stringify({ join: { session: token } }));
      resetIdleTimeout();
    },
    onMessage(data) {
      resetIdleTimeout();
      const message = JSON.parse(data as string);
      if (!message.error && !message.welcome) socket.resetBackoff();
      if (!message.pong) onMessage(message);
    },
    onDisconnect: () => clearTimeout(idleTimer),
  });
  return {
    close() {
      clearTimeout(idleTimer);
      socket.close();
    },
  };
}
