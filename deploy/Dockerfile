# From the repository's root: docker build --file deploy/Dockerfile --tag downstack .
FROM rust:1.100-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --release --locked --package downstack \
    && strip -o /downstack target/release/downstack \
    && mkdir /empty

FROM gcr.io/distroless/cc-debian12:nonroot
COPY --from=build /downstack /usr/bin/downstack
# A new volume takes its owner from this directory.
COPY --from=build --chown=65532:65532 /empty /data
USER 65532:65532
ENV DOWNSTACK_DATA=/data
EXPOSE 7878
ENTRYPOINT ["/usr/bin/downstack"]
