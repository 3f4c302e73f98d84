//! DeepMind's dm_env_rpc protocol, version 1. A world is a pool of one env.

mod action;
mod agent;
mod observations;
mod service;
mod settings;
mod tensor;
mod world;
mod worlds;

use generated::dm_env_rpc::v1 as proto;
pub use proto::environment_server::EnvironmentServer;
pub use service::Service;
pub use worlds::Worlds;

/// Nested like the packages, because the generated code refers from one to the other.
#[allow(clippy::enum_variant_names)]
mod generated {
    pub mod dm_env_rpc {
        pub mod v1 {
            tonic::include_proto!("dm_env_rpc.v1");
        }
    }

    pub mod google {
        pub mod rpc {
            tonic::include_proto!("google.rpc");
        }
    }
}
