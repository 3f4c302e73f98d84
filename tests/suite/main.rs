//! The integration tests, as one binary so that they link once.

mod access;
mod agents_filling;
mod command;
mod credentials;
mod episodes;
mod golden;
mod greedy;
mod grpc;
mod grpc_limits;
mod grpc_score;
mod pools;
mod remote;
mod render;
mod replay;
mod rules;
mod run_command;
mod run_service;
mod run_summary;
mod score_batches;
mod score_input;
mod score_reader;
mod snapshots;
mod solver;
mod support;
mod uniformity;
