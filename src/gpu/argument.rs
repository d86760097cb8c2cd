//! The values that a kernel can take.

use std::sync::{Arc, Weak};

use ocl_core::Mem;

pub trait Argument {
    /// Tells whether the value suits a parameter that is declared with the OpenCL C type `declared`.
    fn suits(&self, declared: &str) -> bool;
    fn value(&self) -> Value<'_>;
}

pub enum Value<'a> {
    Bytes(&'a [u8]),
    Memory(&'a Arc<Mem>),
}

/// What a kernel's parameter was last set to. Setting it takes a call into the driver, and most stay as they are.
#[derive(Default)]
pub struct Setting {
    bytes: Vec<u8>,
    /// This does not keep the device's memory, but no other buffer can have its address.
    memory: Weak<Mem>,
}

impl Setting {
    pub fn is(&self, value: &Value) -> bool {
        match value {
            Value::Bytes(bytes) => self.bytes == *bytes,
            Value::Memory(memory) => self.memory.as_ptr() == Arc::as_ptr(memory),
        }
    }

    pub fn change_to(&mut self, value: &Value) {
        match value {
            Value::Bytes(bytes) => (*bytes).clone_into(&mut self.bytes),
            Value::Memory(memory) => self.memory = Arc::downgrade(memory),
        }
    }
}

/// Lets a `Pod` type be passed by value to a parameter of the OpenCL C type `$name`.
macro_rules! device_struct {
    ($type:ty, $name:literal) => {
        impl $crate::gpu::Argument for $type {
            fn suits(&self, declared: &str) -> bool {
                declared == $name
            }

            fn value(&self) -> $crate::gpu::Value<'_> {
                $crate::gpu::Value::Bytes(bytemuck::bytes_of(self))
            }
        }
    };
}
pub(crate) use device_struct;

device_struct!(i32, "int");
device_struct!(f32, "float");
device_struct!([i32; 4], "int4");
device_struct!([f32; 4], "float4");
