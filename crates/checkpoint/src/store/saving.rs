//! Reading and saving the files that a survey left unread, in batches, so that other writers get their turn.

use std::{
    collections::HashSet,
    sync::{
        Mutex,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
};

use anyhow::{Result, anyhow};
use sayso_system::chaos;

use super::{
    Store,
    content::{self, Hold},
    locked, sweep, thread_count,
};
use crate::{
    Digest, Limits,
    limits::{MIB, PastLimit},
    survey::{Reader, Survey, Unread},
    tree::Node,
};

const BATCH_FILES: usize = 500;
const BATCH_BYTES: u64 = 4 * MIB;

impl Store {
    /// Finishes a survey, and gives its tree. The hold keeps all the content that is new in it.
    pub(super) fn save(&self, survey: Survey, hold: &Hold, limits: &Limits) -> Result<Node> {
        let Survey { tree, unread, .. } = survey;
        let unread = self.without_known(unread, hold)?;
        if unread.iter().map(|file| file.bytes).sum::<u64>() > limits.store_bytes {
            return Err(PastLimit::store(limits).into());
        }
        let (batches, next, tree) = (batches(&unread), AtomicUsize::new(0), Mutex::new(tree));
        let work = || -> Result<()> {
            while let Some(batch) = batches.get(next.fetch_add(1, Relaxed)) {
                let nodes = self.save_batch(batch, hold, limits).inspect_err(|_| next.store(batches.len(), Relaxed))?;
                let mut tree = locked(&tree);
                for (file, node) in batch.iter().zip(nodes).filter(|(_, node)| node.is_some()) {
                    tree.put(&file.path, node);
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let spawn = |_| std::thread::Builder::new().spawn_scoped(scope, work).ok();
            let others: Vec<_> = (1..thread_count().min(batches.len())).filter_map(spawn).collect();
            work()?;
            others.into_iter().try_for_each(|other| other.join().map_err(|_| anyhow!("saving files broke off"))?)
        })?;
        Ok(std::mem::take(&mut locked(&tree)))
    }

    /// Holds the content of the files that have not changed, and gives the files that have to be read after all.
    fn without_known(&self, files: Vec<Unread>, hold: &Hold) -> Result<Vec<Unread>> {
        let known: Vec<_> = files.iter().filter_map(|file| file.known).collect();
        if known.is_empty() {
            return Ok(files);
        }
        self.database.write(|sql| hold.add(sql, &known))?;
        let missing = self.missing(&known)?;
        Ok(files.into_iter().filter(|file| file.known.is_none_or(|digest| missing.contains(&digest))).collect())
    }

    fn missing(&self, digests: &[Digest]) -> Result<HashSet<Digest>> {
        self.database.read(|sql| {
            let missing = |&digest| content::has(sql, digest).map(|has| (!has).then_some(digest)).transpose();
            digests.iter().filter_map(missing).collect()
        })
    }

    /// Gives the node of each file that could be read.
    fn save_batch(&self, batch: &[Unread], hold: &Hold, limits: &Limits) -> Result<Vec<Option<Node>>> {
        let mut reader = Reader::new(limits.file_bytes);
        let files = batch.iter().map(|file| reader.read(file)).collect::<Result<Vec<_>>>()?;
        let contents: Vec<_> =
            files.iter().flatten().filter_map(|(node, bytes)| Some((node.content()?, bytes))).collect();
        let digests: Vec<_> = contents.iter().map(|(digest, _)| *digest).collect();
        let (mut missing, mut compressor) = (self.missing(&digests)?, content::compressor()?);
        let mut compress = |digest, bytes| missing.remove(digest).then(|| compressor.compress(bytes)).transpose();
        let packed = contents.iter().map(|(digest, bytes)| compress(digest, bytes)).collect::<Result<Vec<_>, _>>()?;
        let needed = packed.iter().flatten().map(|data| data.len() as u64).sum();
        if !contents.is_empty() {
            self.database.write(|sql| {
                hold.add(sql, &digests)?;
                if needed > 0 {
                    self.check_disk(needed)?;
                    sweep::make_room(sql, needed, limits)?;
                }
                contents.iter().zip(&packed).try_for_each(|((digest, bytes), packed)| match packed {
                    Some(packed) => content::insert(sql, *digest, packed),
                    None if content::has(sql, *digest)? => Ok(()),
                    // It has been swept since it was found in the store.
                    None => content::put(sql, bytes).map(drop),
                })
            })?;
            chaos::point("checkpoint-content-saved");
        }
        Ok(files.into_iter().map(|file| file.map(|(node, _)| node)).collect())
    }
}

fn batches(mut files: &[Unread]) -> Vec<&[Unread]> {
    let mut batches = Vec::new();
    while !files.is_empty() {
        let mut bytes = 0;
        let fits = |file: &&Unread| {
            bytes += file.bytes;
            bytes <= BATCH_BYTES
        };
        let (batch, rest) = files.split_at(files.iter().take(BATCH_FILES).take_while(fits).count().max(1));
        batches.push(batch);
        files = rest;
    }
    batches
}
