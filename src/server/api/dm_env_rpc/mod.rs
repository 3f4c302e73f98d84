//! DeepMind's dm_env_rpc protocol, version 1. A world is a pool of one env.

mod settings;
mod stream;
mod tensors;
mod world;

use generated::dm_env_rpc::v1 as proto;
pub use stream::process;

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
