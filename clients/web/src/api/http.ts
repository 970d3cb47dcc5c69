import type { ApiError, ServerInfo } from "../generated/types";
import { prefix, siteUrl } from "./site";

export class RequestError extends Error {
  constructor(readonly apiError: ApiError) {
    super(apiError.message);
  }
}

export function hasErrorCode(error: unknown, code: ApiError["code"]): boolean {
  return error instanceof RequestError && error.apiError.code === code;
}

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export async function sendRequest(
  method: Method,
  route: string,
  body?: unknown,
  token?: string,
): Promise<Response> {
  const rejectUnreachable = () => Promise.reject(new Error("The server cannot be reached."));
  const response = await fetch(getApiUrl(route), {
    method,
    body: body instanceof Blob ? body : JSON.stringify(body),
    headers: token ? { authorization: `Bearer ${token}` } : {},
  }).catch(rejectUnreachable);
  if (!response.ok) throw new RequestError((await response.json().catch(rejectUnreachable)).error);
  return response;
}

export async function requestJson<T>(
  method: Method,
  route: string,
  body?: unknown,
  token?: string,
): Promise<T> {
  return (await sendRequest(method, route, body, token)).json();
}

export function getSocketUrl(query: string): string {
  return `${siteUrl.replace(/^http/, "ws")}/ws?${query}`;
}

export function getApiUrl(route: string): string {
  return `${prefix}/api/v1/${route}`;
}

export async function fetchReplayFile(id: string): Promise<ArrayBuffer> {
  return (await sendRequest("GET", `games/${id}/replay`)).arrayBuffer();
}

/** The origin at which other players can reach this server, or null if it listens only on loopback. */
export async function fetchInviteOrigin(): Promise<string | null> {
  const isLoopback = /^(localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/.test(location.hostname);
  return isLoopback ? (await requestJson<ServerInfo>("GET", "server")).invite_origin : siteUrl;
}

/** The absolute URL of `path`, for sharing. */
export async function createShareLink(path: string): Promise<string> {
  return ((await fetchInviteOrigin()) ?? siteUrl) + path;
}
