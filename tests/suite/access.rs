//! Each access rule refuses without its credential and passes with it. Nothing leaves loopback.

use dummy_snake::client::{Connection, RemotePool, Target};
use dummy_snake::env::InfoColumn::Time;
use dummy_snake::env::{Autoreset, Error, PoolSpec, Reset, Settings};
use dummy_snake::server::{Access, AccessFlags};
use dummy_snake::wire::proto::{self, env_service_client::EnvServiceClient};
use prost::Message;
use tonic::transport::Channel;
use tonic::{Code, Request, Status};
use tonic_health::pb::{HealthCheckRequest, health_client::HealthClient};

use crate::support::SHORT_GAME;
use crate::support::driver::{Driver, assert_refused};
use crate::support::free_addresses;
use crate::support::grpc::{assert_status, channel, close, create, observe, reset, step};
use crate::support::guarded::{Credentials, TOKEN, WITH_TLS, WITH_TOKEN, assert_says};

fn request<T>(message: T, authorization: Option<&str>) -> Request<T> {
    let mut request = Request::new(message);
    if let Some(value) = authorization {
        request.metadata_mut().insert("authorization", value.parse().unwrap());
    }
    request
}

/// Sends any method one empty message, which every type can be read from, and awaits the first reply.
async fn call(channel: &Channel, path: &str, authorization: Option<&str>) -> Result<(), Status> {
    let mut client = tonic::client::Grpc::new(channel.clone());
    client.ready().await.unwrap();
    let request = request(tokio_stream::once(()), authorization);
    let codec = tonic_prost::ProstCodec::<(), ()>::default();
    client.streaming(request, path.parse().unwrap(), codec).await?.get_mut().message().await?;
    Ok(())
}

/// Makes a pool and steps it.
fn play(target: &Target) -> Result<(), Error> {
    let spec = PoolSpec::new(&Settings::default(), 1, Autoreset::NextStep)?;
    let mut driver = Driver::new(RemotePool::new(Connection::open(target)?, spec, None)?);
    driver.reset(&Reset::seeded(0))?;
    assert_eq!(driver.step(&[0])?.0.info[Time], [1]);
    Ok(())
}

fn with_token(target: Target, token: &str) -> Target {
    Target { token: Some(token.parse().unwrap()), ..target }
}

/// Read from the proto files, so that a new method is covered without being listed here.
fn every_method() -> Vec<String> {
    let mut paths = Vec::from(["v1", "v1alpha"].map(|version| {
        format!("/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo")
    }));
    for file in prost_types::FileDescriptorSet::decode(proto::DESCRIPTORS).unwrap().file {
        for service in &file.service {
            let name = format!("{}.{}", file.package(), service.name());
            paths.extend(service.method.iter().map(|method| format!("/{name}/{}", method.name())));
        }
    }
    paths
}

#[tokio::test]
async fn every_method_of_every_service_needs_the_token() {
    let paths = every_method();
    for name in ["Service/Step", "Service/Play", "/Score", "/Run", "Environment/Process"] {
        assert!(paths.iter().any(|path| path.ends_with(name)), "{name}");
    }
    let credentials = Credentials::new();
    let server = credentials.serve(WITH_TOKEN);
    let channel = channel(&server.target().address).await;
    for path in paths {
        assert_status(call(&channel, &path, None).await, Code::Unauthenticated, "needs a token");
        let wrong = call(&channel, &path, Some("Bearer wrong")).await;
        assert_status(wrong, Code::Unauthenticated, "not this server's");
        // Once it is let in, an empty request is either answered or faulted for what it lacks.
        let right = call(&channel, &path, Some(&format!("Bearer {TOKEN}"))).await;
        let code = right.map_or_else(|status| status.code(), |()| Code::Ok);
        assert!(
            [Code::Ok, Code::InvalidArgument, Code::NotFound].contains(&code),
            "{path}: {code}"
        );
    }
}

#[tokio::test]
async fn health_needs_no_token() {
    let credentials = Credentials::new();
    let server = credentials.serve(WITH_TOKEN);
    let mut health = HealthClient::new(channel(&server.target().address).await);
    for authorization in [None, Some("Bearer wrong")] {
        health.check(request(HealthCheckRequest::default(), authorization)).await.unwrap();
        health.watch(request(HealthCheckRequest::default(), authorization)).await.unwrap();
    }
}

#[tokio::test]
async fn only_the_whole_token_is_accepted_and_a_denied_step_moves_nothing() {
    let credentials = Credentials::new();
    let server = credentials.serve(WITH_TOKEN);
    let mut client = EnvServiceClient::new(channel(&server.target().address).await);
    // The name of a scheme has no case.
    let right = format!("bearer {TOKEN}");
    let id = client.create(request(create(6, 1), Some(&right))).await.unwrap().into_inner().pool_id;
    client.reset(request(reset(&id), Some(&right))).await.unwrap();
    let look = || request(proto::ObserveRequest { states: true, ..observe(&id) }, Some(&right));
    let before = client.observe(look()).await.unwrap().into_inner();

    let near = [&TOKEN[..TOKEN.len() - 1], &format!("{TOKEN}s"), &TOKEN.to_uppercase()];
    let near = near.map(|token| format!("Bearer {token}"));
    for wrong in near.into_iter().chain(["Bearer".into(), TOKEN.into(), format!("Digest {TOKEN}")])
    {
        let denied = client.step(request(step(&id, 1, &[0]), Some(&wrong))).await;
        assert_status(denied, Code::Unauthenticated, "not this server's");
    }
    assert_eq!(client.observe(look()).await.unwrap().into_inner(), before);
    client.step(request(step(&id, 1, &[0]), Some(&right))).await.unwrap();
    assert_ne!(client.observe(look()).await.unwrap().into_inner(), before);
}

#[test]
fn a_pool_needs_the_token_even_on_loopback_and_on_a_unix_socket() {
    let credentials = Credentials::new();
    for listen in free_addresses(&credentials.path("")) {
        let server = credentials.try_serve(&format!("--listen {listen} {WITH_TOKEN}")).unwrap();
        assert_refused!(play(&server.target()), Denied, "DUMMY_SNAKE_TOKEN");
        assert_refused!(play(&with_token(server.target(), "wrong")), Denied, "not this server's");
        play(&with_token(server.target(), TOKEN)).unwrap();
    }
}

#[test]
#[cfg(unix)]
fn a_unix_socket_is_its_owners_alone_and_takes_no_tls() {
    use std::os::unix::fs::PermissionsExt;
    let credentials = Credentials::new();
    assert_says(credentials.try_serve(&format!("--listen unix:s {WITH_TLS}")), "--tls-cert");
    let _server = credentials.try_serve("--listen unix:s").unwrap();
    assert_eq!(credentials.path("s").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_says(credentials.run("score --server unix:s --tls-ca ca.pem"), "drop --tls-ca");
}

#[test]
fn score_and_run_need_both_credentials_and_then_print_what_they_do_in_process() {
    let credentials = Credentials::new();
    credentials.write("game", SHORT_GAME);
    let server = credentials.serve(&format!("{WITH_TOKEN} {WITH_TLS}"));
    for command in ["score game", "run --agent greedy --episodes 20 --seed 0"] {
        let expected = Ok(credentials.run(command).unwrap());
        let run =
            |words| credentials.run(&format!("{command} --server {} {words}", server.address));
        assert_says(run(WITH_TOKEN), "pass --tls-ca");
        assert_says(run("--tls-ca ca.pem"), "needs a token");
        assert_says(run("--tls-ca ca.pem DUMMY_SNAKE_TOKEN=wrong"), "not this server's");
        assert_eq!(run("--tls-ca ca.pem --token-file token DUMMY_SNAKE_TOKEN=wrong"), expected);
        assert_eq!(run(&format!("--tls-ca ca.pem DUMMY_SNAKE_TOKEN={TOKEN}")), expected);
    }
}

#[test]
fn a_server_takes_its_credentials_from_the_environment_too() {
    let credentials = Credentials::new();
    let tls = "DUMMY_SNAKE_TLS_CERT=cert.pem DUMMY_SNAKE_TLS_KEY=key.pem";
    for token in [&format!("DUMMY_SNAKE_TOKEN={TOKEN}"), "DUMMY_SNAKE_TOKEN_FILE=token"] {
        let server = credentials.serve(&format!("{token} {tls}"));
        let target = Target { tls_ca: Some(credentials.path("ca.pem")), ..server.target() };
        assert_refused!(play(&target), Denied, "needs a token");
        play(&with_token(target, TOKEN)).unwrap();
    }
}

#[test]
fn tls_needs_the_right_authority_and_the_right_name() {
    let credentials = Credentials::new();
    let server = credentials.serve(WITH_TLS);
    let trusting = |name, target| Target { tls_ca: Some(credentials.path(name)), ..target };
    play(&trusting("ca.pem", server.target())).unwrap();
    assert_refused!(play(&trusting("other-ca.pem", server.target())), Denied, "not trusted");
    assert_refused!(play(&server.target()), Connection, "pass --tls-ca");
    let renamed = server.address.replace("127.0.0.1", "localhost").parse().unwrap();
    assert_refused!(play(&trusting("ca.pem", renamed)), Denied, "not valid for name");
}

#[test]
fn a_client_that_asks_for_tls_never_does_without() {
    let credentials = Credentials::new();
    let server = credentials.serve("");
    let target = Target { tls_ca: Some(credentials.path("ca.pem")), ..server.target() };
    assert_refused!(play(&target), Denied, "does not serve TLS");
}

#[test]
fn a_token_leaves_the_machine_in_clear_only_on_a_trusted_network() {
    let local = ["127.0.0.1:1", "127.9.9.9:1", "[::1]:1", "LocalHost:1", "unix:s"];
    let far = ["192.0.2.1:1", "[2001:db8::1]:1", "localhost.example:1", "127.0.0.1.example:1"];
    for address in local.into_iter().chain(far) {
        let bare: Target = address.parse().unwrap();
        let target = with_token(bare.clone(), TOKEN);
        assert_eq!(target.uses_tls(), far.contains(&address), "{address}");
        let trusted = Target { trusted_network: true, ..target };
        assert!(!bare.uses_tls() && !trusted.uses_tls());
        assert!(Target { tls_ca: Some("ca.pem".into()), ..trusted }.uses_tls());
    }
}

#[test]
fn beyond_loopback_a_server_needs_a_token_and_tls_or_a_trusted_network() {
    let credentials = Credentials::new();
    for [token, tls, trusted_network] in (0..8).map(|bits| [1, 2, 4].map(|bit| bits & bit != 0)) {
        let access = Access::load(&AccessFlags {
            token_file: token.then(|| credentials.path("token")),
            tls_cert: tls.then(|| credentials.path("cert.pem")),
            tls_key: tls.then(|| credentials.path("key.pem")),
            trusted_network,
            allow_host: Vec::new(),
            watch: false,
        });
        let check = |ip: &str| access.as_ref().unwrap().check_exposure(ip.parse().unwrap());
        for ip in ["127.0.0.1", "::1", "::ffff:127.0.0.1"] {
            check(ip).unwrap();
        }
        for ip in ["0.0.0.0", "::", "192.0.2.1", "::ffff:192.0.2.1"] {
            let refusal = check(ip).err().map(|error| error.to_string()).unwrap_or_default();
            assert_eq!(refusal.contains("--token-file"), !token && !trusted_network);
            assert_eq!(refusal.contains("--tls-cert"), !tls && !trusted_network);
            assert_eq!(refusal.is_empty(), trusted_network || (token && tls));
        }
    }
}

#[test]
fn serve_refuses_an_unprotected_address_before_it_binds() {
    // The port is taken, so even a server that ignored the rule could not open it to others.
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let everywhere = format!("0.0.0.0:{}", taken.local_addr().unwrap().port());
    let credentials = Credentials::new();
    for words in ["", WITH_TOKEN, WITH_TLS, "DUMMY_SNAKE_TRUSTED_NETWORK=0"] {
        let refused = credentials.try_serve(&format!("--listen {everywhere} {words}"));
        assert_says(refused, "--trusted-network");
    }
    let metrics = format!("--listen 127.0.0.1:0 --metrics-listen {everywhere} {WITH_TOKEN}");
    assert_says(credentials.try_serve(&metrics), "--trusted-network");
}

#[tokio::test]
async fn no_log_line_or_metric_shows_a_token_or_a_pool_id() {
    let credentials = Credentials::new();
    let flags = format!("{WITH_TOKEN} --log-level debug --metrics-listen 127.0.0.1:0");
    let server = credentials.serve(&flags);
    let mut client = EnvServiceClient::new(channel(&server.target().address).await);
    let (right, mistyped) = (format!("Bearer {TOKEN}"), "Bearer almost-the-k3y");
    let id = client.create(request(create(6, 1), Some(&right))).await.unwrap().into_inner().pool_id;
    client.reset(request(reset(&id), Some(mistyped))).await.unwrap_err();
    client.reset(request(reset(&id), Some(&right))).await.unwrap();
    client.step(request(step(&id, 1, &[9]), Some(&right))).await.unwrap_err();
    let metrics = server.metrics();
    client.close(request(close(&id), Some(&right))).await.unwrap();

    let log = server.log_with("closed a pool");
    assert!(log.contains("denied") && metrics.contains("dummy_snake_denials_total 1"));
    for secret in [TOKEN, "almost-the-k3y", &id] {
        assert!(!log.contains(secret) && !metrics.contains(secret), "{log}{metrics}");
    }
}

#[test]
fn no_help_or_debug_output_shows_the_token() {
    let credentials = Credentials::new();
    let flags = AccessFlags { token_file: Some(credentials.path("token")), ..Default::default() };
    let target = with_token("127.0.0.1:1".parse().unwrap(), TOKEN);
    assert!(!format!("{:?} {target:?}", Access::load(&flags).unwrap()).contains(TOKEN));
    for command in ["serve", "score", "run"] {
        let help = credentials.run(&format!("{command} --help DUMMY_SNAKE_TOKEN={TOKEN}")).unwrap();
        assert!(help.contains("DUMMY_SNAKE_TOKEN") && !help.contains(TOKEN), "{help}");
    }
}
