//! Buffers the content of output files that are not open yet, in bounded memory and one temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};

use parking_lot::Mutex;
use samovar_core::error::{ErrorContext, StepResult};
use samovar_core::spill::explain_spill_failure;

const MAX_BUFFERED_BYTES: usize = 8 << 20;

#[derive(Default)]
pub struct DeferredOutputs {
    outputs: Vec<DeferredOutput>,
    buffered_byte_count: usize,
    spill_file: Mutex<Option<File>>,
}

#[derive(Default)]
struct DeferredOutput {
    /// The offset and length of each part in the spill file. They precede `buffer`.
    extents: Vec<(u64, u64)>,
    buffer: Vec<u8>,
}

impl DeferredOutputs {
    /// Returns the index of a new, empty output.
    pub fn add_output(&mut self) -> usize {
        self.outputs.push(DeferredOutput::default());
        self.outputs.len() - 1
    }

    pub fn write_bytes(&mut self, index: usize, bytes: &[u8]) -> StepResult {
        self.outputs[index].buffer.extend_from_slice(bytes);
        self.buffered_byte_count += bytes.len();
        if self.buffered_byte_count > MAX_BUFFERED_BYTES {
            self.spill_buffers().map_failure(explain_spill_failure)?;
        }
        Ok(())
    }

    fn spill_buffers(&mut self) -> io::Result<()> {
        let file = match self.spill_file.get_mut() {
            Some(file) => file,
            slot => slot.insert(tempfile::tempfile()?),
        };
        for output in self.outputs.iter_mut().filter(|output| !output.buffer.is_empty()) {
            output.extents.push((file.stream_position()?, output.buffer.len() as u64));
            file.write_all(&std::mem::take(&mut output.buffer))?;
        }
        self.buffered_byte_count = 0;
        Ok(())
    }

    /// Writes the whole output `index` to `sink`. No output may be written to afterwards.
    pub fn copy_output(&self, index: usize, sink: &mut impl Write) -> io::Result<()> {
        let output = &self.outputs[index];
        for (offset, length) in &output.extents {
            let mut bytes = vec![0; *length as usize];
            if let Some(file) = &mut *self.spill_file.lock() {
                file.seek(SeekFrom::Start(*offset))?;
                file.read_exact(&mut bytes)?;
            }
            sink.write_all(&bytes)?;
        }
        sink.write_all(&output.buffer)
    }
}
