//! The values that a kernel can take.

use ocl_core::Mem;

pub trait Argument {
    /// Tells whether the value suits a parameter that is declared with the OpenCL C type `declared`.
    fn suits(&self, declared: &str) -> bool;
    fn value(&self) -> Value<'_>;
}

pub enum Value<'a> {
    Bytes(&'a [u8]),
    Memory(&'a Mem),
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
