import type { RoomInfo, ScheduledInfo, SoloInfo } from "../../generated/types";

export function getScheduledInfo({ occasion: kind }: RoomInfo): ScheduledInfo | undefined {
  return kind !== "casual" && "fixture" in kind ? kind.fixture : undefined;
}

export function getSoloInfo({ occasion: kind }: RoomInfo): SoloInfo | undefined {
  return kind !== "casual" && "solo" in kind ? kind.solo : undefined;
}

export function getTournamentPath(room: RoomInfo): string | undefined {
  const purpose = getScheduledInfo(room)?.purpose;
  const id = typeof purpose === "object" ? purpose.tournament : getSoloInfo(room)?.tournament;
  return id ? `/t/${id}` : undefined;
}
