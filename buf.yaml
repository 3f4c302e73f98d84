version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
    - COMMENTS
  # dm_env_rpc's names are not ours to choose.
  ignore_only:
    ENUM_VALUE_PREFIX: [proto/dm_env_rpc]
    ENUM_ZERO_VALUE_SUFFIX: [proto/dm_env_rpc]
    PACKAGE_VERSION_SUFFIX: [proto/google/rpc]
    RPC_REQUEST_STANDARD_NAME: [proto/dm_env_rpc]
    RPC_RESPONSE_STANDARD_NAME: [proto/dm_env_rpc]
    SERVICE_SUFFIX: [proto/dm_env_rpc]
