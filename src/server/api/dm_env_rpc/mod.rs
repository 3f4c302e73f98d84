//! DeepMind's dm_env_rpc protocol, version 1. A world is a pool of one env.

mod action;
mod observations;
mod settings;
mod stream;
mod tensor;
mod world;

use std::sync::Arc;

use crate::server::Limits;
use crate::server::pools::Pools;
use generated::dm_env_rpc::v1 as proto;
pub use stream::process;

pub type Worlds = Pools<world::World>;

pub fn worlds(limits: Limits) -> Arc<Worlds> {
    let unknown = "world_name names no world: it was destroyed, has expired, or is not from this \
                   server's CreateWorld";
    Pools::new(limits, unknown)
}

/// Nested like the packages, because the generated code refers from one to the other.
#[allow(clippy::enum_variant_names, dead_code)]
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
