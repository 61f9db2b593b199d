//! Decodes an HTTP body with `Content-Encoding: deflate`. Servers send that both with and without the zlib header.

use flate2::{Decompress, FlushDecompress, Status};
use samovar_core::error::{StepResult, fail};

const MAX_CHUNK_BYTES: usize = 1 << 16;

#[derive(Default)]
pub struct Inflater {
    input: Vec<u8>,
    /// Created once the first two bytes have arrived.
    decompressor: Option<Decompress>,
    is_finished: bool,
}

impl Inflater {
    pub fn push(&mut self, bytes: &[u8]) {
        if !self.is_finished {
            self.input.extend_from_slice(bytes);
        }
    }

    /// `None` if more input is needed, or the stream has ended.
    pub fn read_chunk(&mut self) -> StepResult<Option<Vec<u8>>> {
        if let (None, [method, flags, ..]) = (&self.decompressor, &self.input[..]) {
            let has_zlib_header = method & 0x0f == 8 && u16::from_be_bytes([*method, *flags]).is_multiple_of(31);
            self.decompressor = Some(Decompress::new(has_zlib_header));
        }
        let Some(decompressor) = self.decompressor.as_mut().filter(|_| !self.is_finished) else { return Ok(None) };
        let previous_total = decompressor.total_in();
        let mut output = Vec::with_capacity(MAX_CHUNK_BYTES);
        match decompressor.decompress_vec(&self.input, &mut output, FlushDecompress::None) {
            Ok(status) => self.is_finished = status == Status::StreamEnd,
            Err(cause) => fail!(MalformedInput, "the deflate body is corrupt: {cause}"),
        }
        self.input.drain(..(decompressor.total_in() - previous_total) as usize);
        Ok((!output.is_empty()).then_some(output))
    }

    /// An empty body, as that of a HEAD request, is complete.
    pub fn require_complete(&self) -> StepResult {
        if !self.is_finished && (self.decompressor.is_some() || !self.input.is_empty()) {
            fail!(MalformedInput, "the deflate body is truncated");
        }
        Ok(())
    }
}
