FROM rust:1.96-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /source
COPY . .
RUN cargo build --locked --release --package carteiro

FROM debian:bookworm-slim
# Deliveries need the roots of the public web, at their latest.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin carteiro
COPY --from=build /source/target/release/carteiro /usr/local/bin/carteiro
COPY LICENSE /usr/share/doc/carteiro/LICENSE
USER 10001
ENV CARTEIRO_LISTEN=0.0.0.0:3000
EXPOSE 3000
ENTRYPOINT ["carteiro"]
CMD ["serve"]
