//! Archive URLs, beyond the conformance cases.

use std::io::{Cursor, Read, Seek, SeekFrom, Write};
use std::process::Command;

use samovar_io::{AccessMode, FileAccess};
use tokio_util::sync::CancellationToken;
use zip::write::SimpleFileOptions;

use super::{build_content, create_file_access};
use crate::entries::{assert_entry_results, build_tags};
use crate::kettle::Ktr;

pub fn build_zip(entries: &[(&str, &[u8])]) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in entries {
        writer
            .start_file(*name, SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored))
            .unwrap();
        writer.write_all(content).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

/// Writes the archive `name`, in which the file `data` is named `entry_name`. `compression` is `gz`, `bz2` or empty.
fn write_tar(directory: &Ktr, name: &str, compression: &str, entry_name: &str) {
    let script = "import sys, tarfile\n\
        with tarfile.open(sys.argv[1], 'w:' + sys.argv[2]) as archive:\n \
            entry = archive.gettarinfo('data')\n \
            entry.name = sys.argv[3]\n \
            archive.addfile(entry, open('data', 'rb'))";
    let mut python = Command::new("python3");
    python.args(["-c", script, name, compression, entry_name]).current_dir(directory.directory());
    assert!(python.status().unwrap().success());
}

fn create_files(directory: &Ktr) -> FileAccess {
    create_file_access(directory.directory(), AccessMode::ReadWrite, &CancellationToken::new())
}

#[test]
fn every_format_nests_and_seeks() {
    let content = build_content(300_000);
    let directory = Ktr::new().file("data", &content);
    for (name, compression) in [("a.tar", ""), ("a.tar.gz", "gz"), ("a.tar.bz2", "bz2")] {
        write_tar(&directory, name, compression, "./in/a%.bin");
    }
    let inner_zip = build_zip(&[("in/a%.bin", &content)]);
    let compressed_tar = std::fs::read(directory.resolve_path("a.tar.gz")).unwrap();
    let directory = directory.file("outer.zip", build_zip(&[("inner.jar", &inner_zip), ("a.tgz", &compressed_tar)]));
    let files = create_files(&directory);
    let localhost_url = format!("tar:file://localhost{}!", directory.resolve_path("a.tar").display());
    for root in [
        &localhost_url,
        "TGZ:a.tar.gz!",
        "tbz2:a.tar.bz2!",
        "tar:bz2:a.tar.bz2!/a.tar!",
        "jar:zip:outer.zip!/inner.jar!",
        "tgz:zip:outer.zip!/a.tgz!",
    ] {
        let [url] = &files.list_directory(&files.resolve_url(&format!("{root}/in")).unwrap()).unwrap()[..] else {
            panic!("expected one entry in {root}")
        };
        assert!(files.read(&files.resolve_url(&url.format_url()).unwrap()).unwrap() == content, "{url}");
        let mut reader = files.open(url).unwrap();
        // A fixed pseudo-random sequence, long enough to exceed the limit of range requests.
        for offset in (1..150).map(|index| index * index * 7919 % (content.len() - 8)) {
            let mut bytes = [0; 8];
            reader.seek(SeekFrom::Start(offset as u64)).and_then(|_| reader.read_exact(&mut bytes)).unwrap();
            assert_eq!(bytes, content[offset..offset + 8], "{url}");
        }
        assert!(files.write(url, false).err().unwrap().to_string().contains("read-only"));
    }
}

#[test]
fn a_damaged_archive_is_an_error() {
    let content = build_content(100_000);
    let directory = Ktr::new().file("data", &content);
    write_tar(&directory, "a.tar", "", "data");
    write_tar(&directory, "a.tgz", "gz", "data");
    let [tar, tgz] = ["a.tar", "a.tgz"].map(|name| std::fs::read(directory.resolve_path(name)).unwrap());
    let mut zip = build_zip(&[("data", &content)]);
    zip[5000] ^= 1;
    let directory = directory.file("a.zip", zip).file("a.tar", &tar[..50_000]).file("a.tgz", &tgz[..tgz.len() - 4]);
    let files = create_files(&directory);
    for (name, expected_cause) in [
        ("zip:a.zip!/data", "checksum"),
        ("zip:a.tar!/data", "not a zip archive"),
        ("tar:a.tar!/data", "truncated"),
        ("tar:a.tgz!/data", "not a tar archive"),
        ("tgz:a.tgz!/data", "end of file"),
    ] {
        let reader = files.open_snapshot(&files.resolve_url(name).unwrap());
        let error = reader.and_then(|mut reader| Ok(reader.read_to_end(&mut Vec::new())?)).unwrap_err().to_string();
        assert!(error.contains(expected_cause), "{name}: {error}");
    }
}

#[test]
fn an_entry_cannot_escape_the_destination_of_copy_files() {
    let directory =
        Ktr::new().file("data", "x").file("out/old", "").file("a.zip", build_zip(&[("in/..\\..\\x", b"x")]));
    write_tar(&directory, "a.tar", "", "../x");
    let settings = ["zip:a.zip!/", "tar:a.tar!/"].map(|source| {
        let row = build_tags(&format!("source_filefolder={source} destination_filefolder=out"));
        format!("<include_subfolders>Y</include_subfolders><fields><field>{row}</field></fields>")
    });
    let output =
        assert_entry_results(&directory, &settings.each_ref().map(|settings| ("COPY_FILES", &**settings)), &[false; 2]);
    for name in [r#"in/..\\..\\x""#, r#""../x""#] {
        assert!(output.log.contains(&format!("{name} is outside the root of the archive")), "{}", output.log);
    }
    assert!(!directory.resolve_path("x").exists());
}
