FROM rust:1.100-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /samovar
COPY . .
RUN cargo build --locked --release -p samovar && python3 scripts/licences.py >THIRD-PARTY-LICENSES

FROM debian:bookworm-slim
# For JDBC and Java code, build with --build-arg JRE=default-jre-headless.
ARG JRE=
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates git $JRE \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home samovar \
    && ln -s samovar /usr/local/bin/pan.sh \
    && ln -s samovar /usr/local/bin/kitchen.sh
COPY --from=build /samovar/target/release/samovar /usr/local/bin/
COPY --from=build /samovar/LICENSE /samovar/THIRD-PARTY-LICENSES /usr/local/share/doc/samovar/
USER samovar
WORKDIR /project
ENTRYPOINT ["samovar"]
CMD ["--help"]
