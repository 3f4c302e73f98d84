//! The memory limits that containers, systemd and Slurm set on Linux.

use std::fs;
use std::path::Path;

pub fn memory_limit_bytes() -> Option<u64> {
    tightest_limit(&fs::read_to_string("/proc/self/cgroup").ok()?, Path::new("/sys/fs/cgroup"))
}

/// A limit on any group above the process's own applies too. `groups` has a line for each
/// hierarchy, such as `0::/system.slice/snake.service` (version 2) or `4:memory:/job_7` (version 1).
fn tightest_limit(groups: &str, root: &Path) -> Option<u64> {
    let files = groups.lines().filter_map(|line| {
        let (controllers, group) = line.split_once(':')?.1.split_once(':')?;
        let (mount, file) = match controllers {
            "" => ("", "memory.max"),
            _ if controllers.split(',').any(|name| name == "memory") => {
                (controllers, "memory.limit_in_bytes")
            }
            _ => return None,
        };
        let groups = Path::new(group.trim_start_matches('/')).ancestors();
        Some(groups.map(move |group| root.join(mount).join(group).join(file)))
    });
    files.flatten().filter_map(|file| fs::read_to_string(file).ok()?.trim().parse().ok()).min()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit_among(groups: &str, files: &[(&str, &str)]) -> Option<u64> {
        let root = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = root.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        tightest_limit(groups, root.path())
    }

    #[test]
    fn the_tightest_limit_from_the_process_up_to_the_root_applies() {
        let files = [
            ("memory.max", "9000\n"),
            ("a/memory.max", "5000\n"),
            ("a/b/memory.max", "max\n"),
            ("a/other/memory.max", "10\n"),
            ("memory/job/memory.limit_in_bytes", "700\n"),
        ];
        assert_eq!(limit_among("0::/a/b\n", &files), Some(5000));
        assert_eq!(limit_among("0::/a/other\n", &files), Some(10));
        assert_eq!(limit_among("4:memory:/job/step\n3:cpu:/a/other\n", &files), Some(700));
        assert_eq!(limit_among("0::/a/b\n", &files[2..3]), None);
    }

    #[test]
    fn a_container_that_sees_its_own_group_as_the_root_gets_that_limit() {
        let files = [("memory/memory.limit_in_bytes", "800\n")];
        assert_eq!(limit_among("4:memory:/docker/1f2e\n", &files), Some(800));
    }
}
