# One node, with SQLite in a volume.
name: downstack

services:
  downstack:
    build: { context: .., dockerfile: deploy/Dockerfile }
    image: downstack
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["7878:7878"]
    environment:
      # The container's own address is not reachable by other players.
      DOWNSTACK_INVITE_ORIGIN: ${DOWNSTACK_INVITE_ORIGIN:-http://localhost:7878}
    tmpfs: [/tmp]
    volumes: ["data:/data"]

volumes:
  data:
