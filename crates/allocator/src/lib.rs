//! Linking this crate chooses the allocator. Every allocation passes through code that is compiled where that is
//! declared, so it is declared here and not in `server`, which is not optimised.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
