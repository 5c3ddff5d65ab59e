//! The plain ABI: two functions over two buffers that the module owns.

#![allow(unsafe_code, reason = "`no_mangle` is all that is unsafe here")]

use std::cell::Cell;

thread_local! {
    static INPUT: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
    static OUTPUT: Cell<String> = const { Cell::new(String::new()) };
}

/// Makes room for `length` bytes of input, and returns their address. It stays valid, for any
/// number of calls, until this is called again.
#[unsafe(no_mangle)]
pub extern "C" fn mandat_input(length: u32) -> *mut u8 {
    let mut input = vec![0; length as usize];
    let address = input.as_mut_ptr();
    INPUT.set(input);
    address
}

/// Answers the input: 32 fresh random bytes, then the request, then the body. The result has the
/// answer's address in its high half and its length in its low half, valid until the next call.
#[unsafe(no_mangle)]
pub extern "C" fn mandat_call(request_length: u32, body_length: u32, now: u64) -> u64 {
    let mut input = INPUT.take();
    let parts = input.split_first_chunk_mut::<32>().and_then(|(seed, rest)| {
        let (request, rest) = rest.split_at_checked(request_length as usize)?;
        Some((std::mem::take(seed), request.to_vec(), rest.get(..body_length as usize)?.to_vec()))
    });
    INPUT.set(input);
    // Lengths that do not fit the input are no request at all, and are answered as such.
    let (seed, request, body) = parts.unwrap_or_default();
    let output = crate::answer(request, body, now, seed);
    let place = (output.as_ptr() as u64) << 32 | output.len() as u64;
    OUTPUT.set(output);
    place
}
