//! How values are put into rows and taken out again.

use std::{
    ffi::OsStr,
    os::unix::ffi::OsStrExt,
    path::{Path, PathBuf},
};

use anyhow::Result;
use rusqlite::{Connection, Params, Row};
use serde::{Serialize, de::DeserializeOwned};

use super::database::Damage;

pub fn execute(sql: &Connection, statement: &str, params: impl Params) -> Result<usize> {
    Ok(sql.prepare_cached(statement)?.execute(params)?)
}

pub fn each(
    sql: &Connection,
    query: &str,
    params: impl Params,
    mut take: impl FnMut(&Row) -> Result<()>,
) -> Result<()> {
    let mut statement = sql.prepare_cached(query)?;
    let mut rows = statement.query(params)?;
    while let Some(row) = rows.next()? {
        take(row)?;
    }
    Ok(())
}

pub fn all<T>(sql: &Connection, query: &str, params: impl Params, make: impl Fn(&Row) -> Result<T>) -> Result<Vec<T>> {
    let mut values = Vec::new();
    each(sql, query, params, |row| make(row).map(|value| values.push(value)))?;
    Ok(values)
}

pub fn one<T>(
    sql: &Connection,
    query: &str,
    params: impl Params,
    make: impl Fn(&Row) -> Result<T>,
) -> Result<Option<T>> {
    Ok(all(sql, query, params, make)?.pop())
}

pub fn encode(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(value)?)
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).map_err(|error| Damage(format!("a row cannot be read: {error}")).into())
}

pub fn value<T: DeserializeOwned>(row: &Row, column: usize) -> Result<T> {
    decode(row.get_ref(column)?.as_blob()?)
}

pub fn optional_value<T: DeserializeOwned>(row: &Row, column: usize) -> Result<Option<T>> {
    row.get_ref(column)?.as_blob_or_null()?.map(decode).transpose()
}

pub fn bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

pub fn path<'a>(row: &'a Row, column: usize) -> Result<&'a Path> {
    Ok(Path::new(OsStr::from_bytes(row.get_ref(column)?.as_blob()?)))
}

pub fn optional_path(row: &Row, column: usize) -> Result<Option<PathBuf>> {
    Ok(row.get_ref(column)?.as_blob_or_null()?.map(|bytes| OsStr::from_bytes(bytes).into()))
}
