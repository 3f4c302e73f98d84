//! A binary of its own, since it replaces the allocator.

#[allow(dead_code)]
#[path = "suite/support/players.rs"]
mod players;

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

use dummy_snake::env::{ApplesSetting, Config, Env, ObservationKind, Settings};
use dummy_snake::game::Ending;
use dummy_snake::render::{Picture, Scene};

thread_local! {
    static ALLOCATIONS: Cell<u64> = const { Cell::new(0) };
}

struct Counting;

// SAFETY: every call goes to the system allocator unchanged, and the counter allocates nothing.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[test]
fn resets_steps_and_observations_allocate_nothing() {
    use ObservationKind::{Features, Grid, Planes, Window};
    for (size, apples, respawn, observation) in [
        (12, 12, false, Grid),
        (12, 1, true, Planes),
        (12, 50, true, Features),
        (48, 2000, true, Window),
    ] {
        let settings = Settings {
            observation: Some(observation),
            size: Some(size),
            apples: Some(ApplesSetting::Count(apples)),
            respawn: Some(respawn),
            ..Settings::default()
        };
        let config = Config::new(&settings).unwrap();
        let mut env = Env::new(&config, config.observation.margin(), 0);
        let mut observation = vec![0; config.observation.bytes(config.size)];
        assert_ne!(ALLOCATIONS.replace(0), 0, "the counter is not counting");
        for _ in 0..3 {
            env.start(&config);
            while !env.episode().has_ended() {
                env.step(&config, players::along_cycle(&env.episode().board));
                config.observation.write(&env.episode().board, &mut observation);
            }
            assert_eq!(env.episode().ending, Ending::Cleared);
        }
        assert_eq!(ALLOCATIONS.get(), 0, "{settings:?}");
    }
}

#[test]
fn drawing_a_picture_allocates_nothing() {
    let config = Config::new(&Settings::default()).unwrap();
    let mut env = Env::new(&config, 1, 0);
    env.start(&config);
    let picture = Picture::new(config.size, Picture::scale_for(config.size, 36));
    let mut pixels = vec![0; 3 * picture.side().pow(2)];
    assert_ne!(ALLOCATIONS.replace(0), 0, "the counter is not counting");
    let scene = Scene { board: &env.episode().board, ending: Ending::Wall };
    picture.draw_rgb(scene, &mut pixels);
    picture.draw(scene, &mut pixels[..picture.side().pow(2)]);
    assert_eq!(ALLOCATIONS.get(), 0);
}
