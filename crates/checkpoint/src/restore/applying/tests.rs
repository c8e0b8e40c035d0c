mod bench;

use std::{
    fs,
    os::unix::fs::{MetadataExt, symlink},
    time::{Duration, SystemTime},
};

use self::bench::{Bench, Fault, chmod};
use crate::Stale;

#[test]
fn a_crash_at_any_point_leaves_the_tree_wholly_before_or_wholly_after() {
    let mut seen = std::collections::BTreeSet::new();
    for count in 0.. {
        let bench = Bench::new();
        let Some(point) = bench.restore_until(count, Fault::Crash) else { break };
        let was_recorded = bench.restores() == 1;
        // The recovery crashes too, a little later each time.
        for count in 0.. {
            if bench.with_fault(count, Fault::Crash, || bench.store.recover().unwrap()).is_none() {
                break;
            }
        }
        assert_eq!(
            bench.picture(),
            if was_recorded { bench.original.clone() } else { bench.wrecked.clone() },
            "{point}"
        );
        assert_eq!(bench.restores(), usize::from(was_recorded), "{point}");
        bench.store.verify().unwrap();
        seen.insert(point);
    }
    assert_eq!(seen.len(), 9, "{seen:?}");
}

#[test]
fn an_error_at_any_point_changes_nothing_unless_the_span_is_recorded() {
    for count in 0.. {
        let bench = Bench::new();
        let Some(point) = bench.restore_until(count, Fault::Error) else { break };
        if bench.restores() == 0 {
            assert_eq!(bench.picture(), bench.wrecked, "{point}");
            bench.restore().unwrap();
        }
        bench.store.recover().unwrap();
        assert_eq!((bench.picture(), bench.restores()), (bench.original.clone(), 1), "{point}");
    }
}

#[test]
fn what_a_person_writes_between_a_crash_and_the_recovery_stays() {
    for names in
        [&["edited"][..], &["added"], &["deleted"], &["gone/mine", "new/mine"], &["edited", "shut/secret", "was-link"]]
    {
        for count in 0.. {
            let bench = Bench::new();
            let Some(point) = bench.restore_until(count, Fault::Crash) else { break };
            let is_plain = |name: &&&str| !bench.root.join(name).is_symlink();
            let written: Vec<_> =
                names.iter().filter(is_plain).filter(|name| fs::write(bench.root.join(name), "mine").is_ok()).collect();
            bench.store.recover().unwrap();

            for name in &written {
                assert_eq!(fs::read(bench.root.join(name)).unwrap(), b"mine", "{point}");
            }
            let is_other =
                |line: &&String| !written.iter().any(|name| line.starts_with(name.split('/').next().unwrap()));
            let others = |picture: &[String]| picture.iter().filter(is_other).cloned().collect::<Vec<_>>();
            let expected = if bench.restores() == 1 { &bench.original } else { &bench.wrecked };
            assert_eq!(others(&bench.picture()), others(expected), "{point} {names:?}");
            assert!(bench.picture().iter().all(|line| !line.contains("sayso")), "{point} {names:?}");
        }
    }
}

#[test]
fn a_restore_is_finished_if_its_temporary_files_were_cleaned_away_after_a_crash() {
    let bench = Bench::new();
    let edited = bench.root.join("edited");
    let is_mended = move |_| fs::read(&edited).is_ok_and(|text| text == b"original");
    bench.with_fault_when(is_mended, Fault::Crash, || drop(bench.restore())).unwrap();
    for entry in fs::read_dir(&bench.root).unwrap().map(Result::unwrap) {
        if entry.file_name().to_string_lossy().starts_with(".sayso") && !entry.path().is_dir() {
            fs::remove_file(entry.path()).unwrap();
        }
    }
    bench.store.recover().unwrap();
    assert_eq!((bench.picture(), bench.restores()), (bench.original.clone(), 1));
}

#[test]
fn a_path_that_changes_during_the_restore_stops_it() {
    for name in ["edited", "added", "deleted", "new/mine"] {
        let bench = Bench::new();
        let path = bench.root.join(name);
        let restored = bench.restore_with("restore-staged", move || fs::write(&path, "mine").unwrap());
        assert!(bench.root.join(name).starts_with(restored.unwrap_err().downcast::<Stale>().unwrap().path));
        let others =
            |picture: Vec<String>| picture.into_iter().filter(|line| !line.starts_with(name)).collect::<Vec<_>>();
        assert_eq!(others(bench.picture()), others(bench.wrecked.clone()));
        assert_eq!((fs::read(bench.root.join(name)).unwrap(), bench.restores()), (b"mine".to_vec(), 0));
    }
}

#[test]
fn a_late_write_through_an_open_file_is_kept() {
    let bench = Bench::new();
    let mut file = fs::File::options().append(true).open(bench.root.join("edited")).unwrap();
    bench.restore_with("restore-recorded", move || std::io::Write::write_all(&mut file, b" late").unwrap()).unwrap();
    assert_eq!(fs::read(bench.root.join("edited.kept-by-sayso")).unwrap(), b"wrecked late");
}

#[test]
fn a_folder_that_has_become_a_link_is_not_followed() {
    let bench = Bench::new();
    let elsewhere = bench.root.with_file_name("elsewhere");
    chmod(&bench.root.join("locked"), 0o755);
    fs::rename(bench.root.join("locked"), &elsewhere).unwrap();
    symlink(&elsewhere, bench.root.join("locked")).unwrap();
    assert!(bench.restore().unwrap_err().is::<Stale>());
    assert_eq!(fs::read(elsewhere.join("file")).unwrap(), b"wrecked");
}

#[test]
fn a_secret_is_never_readable_by_others() {
    let bench = Bench::new();
    let root = bench.root.clone();
    bench::watch(move |point| {
        assert!(!bench::is_exposed(&root, b"secret"), "{point}");
        Ok(())
    });
    bench.restore().unwrap();
    assert_eq!(bench.picture(), bench.original);
}

#[test]
fn a_restored_file_is_a_new_file_with_a_fresh_time() {
    let bench = Bench::new();
    let (file, twin) = (bench.root.join("edited"), bench.root.with_file_name("twin"));
    let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(1000);
    fs::File::open(&file).unwrap().set_modified(long_ago).unwrap();
    fs::hard_link(&file, &twin).unwrap();
    bench.restore().unwrap();
    assert_eq!(fs::read(twin).unwrap(), b"wrecked");
    assert!(file.metadata().unwrap().mtime() >= bench.root.with_file_name("store").metadata().unwrap().mtime() - 60);
}

#[test]
fn of_two_restores_at_once_only_one_is_carried_out() {
    let bench = Bench::new();
    let (folder, plan) = (bench.root.with_file_name("store"), &bench.plan);
    let restore = || crate::Store::open(&folder).unwrap().restore(plan, bench::OWNER, "undo", None, "note");
    let results =
        std::thread::scope(|scope| [scope.spawn(restore), scope.spawn(restore)].map(|thread| thread.join().unwrap()));
    assert_eq!(results.iter().filter(|result| result.as_ref().is_err_and(|error| error.is::<Stale>())).count(), 1);
    assert_eq!((bench.picture(), bench.restores()), (bench.original.clone(), 1));
}

#[test]
fn an_open_or_expired_span_is_refused() {
    let bench = Bench::new();
    let open = bench.begin();
    assert!(bench.store.plan(&[open], &bench::LIMITS).unwrap_err().to_string().contains("still running"));
    bench.store.discard(open).unwrap();
    bench.store.sweep(Duration::ZERO, &[], &bench::LIMITS).unwrap();
    assert!(bench.store.plan(&[bench.span], &bench::LIMITS).unwrap_err().to_string().contains("expired"));
}
