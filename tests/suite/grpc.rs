//! `EnvService`, health and reflection, through the generated clients.

use dummy_snake::env::{Batch, Reset};
use dummy_snake::wire::proto;
use tonic::Code;
use tonic_health::pb::{HealthCheckRequest, health_check_response::ServingStatus, health_client};

use crate::support::driver::{Host, MODES};
use crate::support::grpc::{Caller, assert_status, channel, close, create, observe, reset, step};
use crate::support::players::Wanderer;
use crate::support::server::Server;
use crate::support::{SHORT_GAME, settings};

fn array(dtype: &str, shape: &[usize], data: impl IntoIterator<Item = u8>) -> Option<proto::Array> {
    let shape = shape.iter().map(|&axis| axis as u32).collect();
    Some(proto::Array { dtype: dtype.into(), shape, data: data.into_iter().collect() })
}

fn info(columns: [Vec<i64>; 4], masks: &[i8]) -> Option<proto::Info> {
    let rows = columns[0].len();
    let [time, length, level, ending] = columns
        .map(|column| array("int64", &[rows], column.into_iter().flat_map(i64::to_le_bytes)));
    let action_mask = array("int8", &[rows, 3], masks.iter().map(|&entry| entry as u8));
    Some(proto::Info { time, length, level, ending, action_mask })
}

/// The message for a batch of 5×5 grids, as the proto file describes it.
fn packed(batch: Batch) -> Option<proto::Batch> {
    let rows = batch.rewards.len();
    Some(proto::Batch {
        observations: array("uint8", &[rows, 5, 5], batch.observations),
        rewards: array("float64", &[rows], batch.rewards.into_iter().flat_map(f64::to_le_bytes)),
        terminated: array("bool", &[rows], batch.terminated.into_iter().map(u8::from)),
        truncated: array("bool", &[rows], batch.truncated.into_iter().map(u8::from)),
        info: info(batch.info, &batch.action_mask),
    })
}

#[tokio::test]
async fn plain_arrays_and_finals_equal_those_of_a_local_pool() {
    use proto::Autoreset::{Disabled, NextStep, SameStep};
    let server = Server::tcp();
    for mut caller in Caller::both(&server.address).await {
        for (mode, autoreset) in MODES.into_iter().zip([NextStep, SameStep, Disabled]) {
            let mut local = Host::InProcess.pool(&settings!("size": 5), 7, mode);
            let request = proto::CreateRequest { autoreset: autoreset.into(), ..create(5, 7) };
            let id = caller.create(request).await.unwrap().pool_id;
            let (mut player, mut due) = (Wanderer::new(0), Some(Reset::seeded(0)));
            for time in 0..60 {
                if let Some(reset) = due {
                    let reply = caller.reset(proto::ResetRequest::new(id.clone(), 0, &reset)).await;
                    assert_eq!(reply.unwrap().batch, packed(local.reset(&reset).unwrap()));
                }
                let actions = local.actions(&mut player);
                let (batch, finals) = local.step(&actions).unwrap();
                let request = match time % 2 {
                    0 => step(&id, 0, &actions.into_iter().map(i32::from).collect::<Vec<_>>()),
                    _ => proto::StepRequest { packed_actions: actions.into(), ..step(&id, 0, &[]) },
                };
                let reply = caller.step(request).await.unwrap();
                assert_eq!(reply.batch, packed(batch));
                let finals = (!finals.indices.is_empty()).then(|| proto::Finals {
                    indices: finals.indices.iter().map(|&index| index as u32).collect(),
                    observations: array(
                        "uint8",
                        &[finals.indices.len(), 5, 5],
                        finals.observations,
                    ),
                    info: info(
                        [0, 1, 2, 3]
                            .map(|column| finals.infos.iter().map(|i| i.numbers[column]).collect()),
                        &Vec::from_iter(
                            finals.infos.iter().flat_map(|i| &i.action_mask[..3]).copied(),
                        ),
                    ),
                });
                assert_eq!(reply.finals, finals);
                due = local.due_reset();
            }
            let reply = caller.observe(observe(&id)).await.unwrap();
            assert_eq!((reply.batch, reply.states), (packed(local.observe().unwrap()), vec![]));
        }
    }
}

#[tokio::test]
async fn an_empty_create_gets_the_defaults_and_is_told_them() {
    let server = Server::tcp();
    let pool = Caller::unary(&server.address).await.create(Default::default()).await.unwrap();
    assert_eq!((pool.num_envs, pool.action_count), (1, 3));
    assert_eq!((pool.observation_shape, &*pool.observation_dtype), (vec![12, 12], "uint8"));
    let settings = pool.settings.unwrap();
    assert_eq!((settings.apples.unwrap().count, settings.max_idle_steps), (Some(12), Some(288)));
}

fn with(change: impl FnOnce(&mut proto::Settings)) -> proto::CreateRequest {
    let mut request = proto::CreateRequest { num_envs: Some(2), ..Default::default() };
    change(request.settings.insert(Default::default()));
    request
}

#[tokio::test]
async fn states_list_the_snake_from_its_head_in_the_order_asked_for() {
    let server = Server::tcp();
    let mut caller = Caller::unary(&server.address).await;
    let request = with(|settings| {
        settings.board = Some("4 3  4 4  1 2  3 1".into());
        settings.levels = Some(proto::Levels { start: 9, count: 1 });
    });
    let id = caller.started(request).await;
    caller.step(step(&id, 0, &[0, 0])).await.unwrap();
    caller.step(step(&id, 0, &[2, 1])).await.unwrap();
    let request = proto::ObserveRequest { states: true, indices: vec![1, 0], ..observe(&id) };
    let cells =
        |cells: [(i32, i32); 2]| cells.map(|(row, column)| proto::Cell { row, column }).into();
    let state = |index, snake, heading: proto::Heading, ending: proto::Ending| proto::State {
        index,
        snake: cells(snake),
        apples: cells([(3, 1), (4, 4)]),
        heading: heading.into(),
        time: 2,
        level: 9,
        ending: ending.into(),
    };
    let expected = [
        state(1, [(1, 2), (1, 1)], proto::Heading::Up, proto::Ending::Wall),
        state(0, [(2, 2), (1, 2)], proto::Heading::Down, proto::Ending::Unspecified),
    ];
    assert_eq!(caller.observe(request).await.unwrap().states, expected);
}

#[tokio::test]
async fn a_sequence_number_makes_a_request_safe_to_send_again() {
    let server = Server::tcp();
    for mut caller in Caller::both(&server.address).await {
        let id = caller.started(create(12, 1)).await;
        let unseeded = proto::ResetRequest { sequence: 4, seed: None, ..reset(&id) };
        let first = caller.reset(unseeded.clone()).await.unwrap();
        assert_eq!(caller.reset(unseeded.clone()).await.unwrap(), first);

        assert_status(caller.step(step(&id, 9, &[7])).await, Code::InvalidArgument, "actions[0]");
        let first = caller.step(step(&id, 5, &[0])).await.unwrap();
        assert_eq!(caller.step(step(&id, 5, &[0])).await.unwrap(), first);
        assert_status(caller.step(step(&id, 5, &[2])).await, Code::Aborted, "sequence");
        assert_status(caller.step(step(&id, 3, &[0])).await, Code::Aborted, "sequence");
        assert_status(caller.reset(unseeded).await, Code::Aborted, "sequence");
        assert_eq!(caller.states(&id).await.unwrap()[0].time, 1);

        for sequence in [6, 0, 0] {
            caller.step(step(&id, sequence, &[0])).await.unwrap();
        }
        assert_eq!(caller.states(&id).await.unwrap()[0].time, 4);
    }
}

#[tokio::test]
async fn a_bad_create_names_its_field() {
    let cells = vec![proto::Cell { row: 2, column: 2 }];
    let requests = [
        (create(1025, 1), "size must be from 2 to 1024"),
        (create(12, 0), "num_envs"),
        (create(12, i64::MAX), "num_envs"),
        (proto::CreateRequest { autoreset: 99, ..create(12, 1) }, "autoreset"),
        (proto::CreateRequest { encoding: -1, ..create(12, 1) }, "encoding"),
        (with(|set| set.actions = 99), "actions"),
        (with(|set| set.observation = -7), "observation"),
        (with(|set| set.apples = Some(proto::Apples { count: Some(1), cells })), "apples"),
        (with(|set| set.board = Some(SHORT_GAME.replace('D', "?"))), "board: line 5"),
        (with(|set| set.levels = Some(Default::default())), "levels"),
        (with(|set| set.rewards.get_or_insert_default().step = Some(f64::NAN)), "rewards.step"),
    ];
    let server = Server::tcp();
    for mut caller in Caller::both(&server.address).await {
        for (request, words) in requests.clone() {
            assert_status(caller.create(request).await, Code::InvalidArgument, words);
        }
    }
}

#[tokio::test]
async fn a_refused_request_gets_its_status_and_moves_nothing() {
    let server = Server::tcp();
    for mut caller in Caller::both(&server.address).await {
        let autoreset = proto::Autoreset::Disabled.into();
        let request = proto::CreateRequest { autoreset, ..create(12, 2) };
        let id = caller.create(request).await.unwrap().pool_id;
        assert_status(caller.step(step(&id, 0, &[0, 0])).await, Code::FailedPrecondition, "reset");
        assert_status(caller.observe(observe(&id)).await, Code::FailedPrecondition, "reset");
        caller.reset(reset(&id)).await.unwrap();

        let before = caller.states(&id).await.unwrap();
        let packed = |bytes: [u8; 2], actions| proto::StepRequest {
            packed_actions: bytes.to_vec().into(),
            ..step(&id, 0, actions)
        };
        for (request, words) in [
            (step(&id, 0, &[]), "one entry an env"),
            (step(&id, 0, &[0, 256]), "actions[1]"),
            (step(&id, 0, &[-1, 0]), "actions[0]"),
            (packed([0, 3], &[]), "actions[1]"),
            (packed([0, 0], &[0, 0]), "not both"),
        ] {
            assert_status(caller.step(request).await, Code::InvalidArgument, words);
        }
        for (states, index) in [(true, 2), (true, -1), (false, 0)] {
            let request = proto::ObserveRequest { states, indices: vec![index], ..observe(&id) };
            assert_status(caller.observe(request).await, Code::InvalidArgument, "indices");
        }
        assert_eq!(caller.states(&id).await.unwrap(), before);

        caller.step(step(&id, 0, &[0, 1])).await.unwrap();
        assert_status(caller.step(step(&id, 0, &[0, 0])).await, Code::FailedPrecondition, "env 1");
        assert_eq!(caller.states(&id).await.unwrap()[0].time, 1);
    }
}

#[tokio::test]
async fn cannot_use_a_closed_or_unknown_pool() {
    let server = Server::tcp();
    for mut caller in Caller::both(&server.address).await {
        let closed = caller.started(create(12, 1)).await;
        caller.close(close(&closed)).await.unwrap();
        for id in [&closed, "", "unknown"] {
            assert_status(caller.reset(reset(id)).await, Code::NotFound, "pool_id");
            assert_status(caller.step(step(id, 0, &[0])).await, Code::NotFound, "pool_id");
            assert_status(caller.observe(observe(id)).await, Code::NotFound, "pool_id");
            assert_status(caller.close(close(id)).await, Code::NotFound, "pool_id");
        }
    }
}

#[tokio::test]
async fn a_stream_goes_on_after_an_empty_request() {
    let server = Server::tcp();
    let mut caller = Caller::play(&server.address).await;
    assert_status(caller.exchange(None).await, Code::InvalidArgument, "PlayRequest");
    assert_eq!(caller.create(create(12, 3)).await.unwrap().num_envs, 3);
}

#[tokio::test]
async fn a_pool_and_its_last_reply_outlive_the_connection() {
    let server = Server::tcp();
    for mut first in Caller::both(&server.address).await {
        let id = first.started(create(12, 1)).await;
        let reply = first.step(step(&id, 1, &[0])).await.unwrap();
        drop(first);
        for mut next in Caller::both(&server.address).await {
            assert_eq!(next.step(step(&id, 1, &[0])).await.unwrap(), reply);
        }
    }
}

const SERVICES: [&str; 3] =
    ["dummy_snake.v1.EnvService", "dummy_snake.v1.ScoreService", "dm_env_rpc.v1.Environment"];

#[tokio::test]
async fn health_reports_the_server_and_each_service() {
    let server = Server::tcp();
    let mut client = health_client::HealthClient::new(channel(&server.address).await);
    for service in SERVICES.into_iter().chain([""]) {
        let reply = client.check(HealthCheckRequest { service: service.into() }).await.unwrap();
        assert_eq!(reply.get_ref().status(), ServingStatus::Serving);
    }
}

macro_rules! reflection_test {
    ($name:ident, $version:ident) => {
        #[tokio::test]
        async fn $name() {
            use tonic_reflection::pb::$version::{
                ServerReflectionRequest, server_reflection_client::ServerReflectionClient,
                server_reflection_request::MessageRequest,
                server_reflection_response::MessageResponse,
            };
            let server = Server::tcp();
            let mut client = ServerReflectionClient::new(channel(&server.address).await);
            let mut ask = async |request| {
                let request =
                    ServerReflectionRequest { host: String::new(), message_request: Some(request) };
                let replies = client.server_reflection_info(tokio_stream::once(request)).await;
                replies.unwrap().get_mut().message().await.unwrap().unwrap().message_response
            };
            let listed = ask(MessageRequest::ListServices(String::new())).await;
            let Some(MessageResponse::ListServicesResponse(listed)) = listed else {
                panic!("{listed:?}")
            };
            for name in SERVICES {
                assert!(listed.service.iter().any(|service| service.name == name));
                let file = ask(MessageRequest::FileContainingSymbol(name.into())).await;
                assert!(matches!(file, Some(MessageResponse::FileDescriptorResponse(_))));
            }
        }
    };
}

reflection_test!(reflection_describes_each_service, v1);
reflection_test!(the_older_reflection_describes_each_service, v1alpha);
