//! Data as `name=value` words. One list of fields serves both the printer and the parser.

use crate::*;

/// A value that is written as one word.
pub(super) trait Word {
    fn write(&self) -> String;
    /// `None` if the text is no such value.
    fn read(&mut self, text: &str) -> Option<()>;
}

macro_rules! plain_words {
    ($($ty:ty)*) => {$(
        impl Word for $ty {
            fn write(&self) -> String {
                self.to_string()
            }

            fn read(&mut self, text: &str) -> Option<()> {
                text.parse().ok().map(|value| *self = value)
            }
        }
    )*};
}

plain_words!(bool u8 u32 u64);

macro_rules! flag_words {
    ($($ty:ty)*) => {$(
        impl Word for $ty {
            fn write(&self) -> String {
                let names: Vec<_> = self.iter_names().map(|(name, _)| name.to_lowercase()).collect();
                names.join("|")
            }

            fn read(&mut self, text: &str) -> Option<()> {
                bitflags::parser::from_str_strict(&text.to_uppercase()).ok().map(|flags| *self = flags)
            }
        }
    )*};
}

flag_words!(Flags Access Storage);

/// Enums are written as `Debug` writes them, in lower case.
macro_rules! enum_words {
    ($($ty:ident: $($variant:ident)* $(, $($numbered:ident)*)?;)*) => {$(
        impl Word for $ty {
            fn write(&self) -> String {
                format!("{self:?}").to_lowercase()
            }

            fn read(&mut self, text: &str) -> Option<()> {
                let variants = [$($ty::$variant),*].into_iter();
                $(let variants = variants$(.chain((0..=u8::MAX).map($ty::$numbered)))*;)?
                { variants }.find(|variant| variant.write() == text).map(|variant| *self = variant)
            }
        }
    )*};
}

enum_words! {
    Stage: Vertex TessControl TessEvaluation Geometry Fragment Compute Task Mesh RayGeneration
        Intersection AnyHit ClosestHit Miss Callable;
    Element: F16 BF16 F32 E4M3 E5M2 S8 U8 I32;
    Denormals: Any Preserve Flush;
    Rounding: Any NearestEven TowardZero;
    Space: Buffer Global Shared Push Constant Scratch Stack;
    AtomicOp: Exchange CompareExchange Add Sub SMin UMin SMax UMax And Or Xor FAdd FMin FMax
        OrderedAdd;
    DescriptorKind: UniformBuffer StorageBuffer TexelBuffer Image Sampler AccelerationStructure;
    Dim: D1 D2 D3 Cube Buffer Subpass;
    Numeric: Float Signed Unsigned;
    Scope: Invocation Subgroup Workgroup Device;
    SamplePoint: Center Centroid Sample Offset;
    SystemValue: VertexIndex InstanceIndex BaseVertex BaseInstance DrawIndex ViewIndex FragCoord
        FrontFacing SampleId SamplePosition SampleMask ShadingRate LocalInvocationId LocalInvocationIndex
        WorkgroupId NumWorkgroups SubgroupId SubgroupInvocation PrimitiveId InvocationId PatchVertices
        TessCoord TaskPayload LaunchId LaunchSize BindingTables RayPipeline CallHeader OwnAddress
        Frame Site;
    Location: SecondColor Position PointSize Layer ViewportIndex ShadingRate PrimitiveId PointCoord
        Depth Stencil SampleMask OuterLevel InnerLevel Indices Culled, Generic Patch
        ClipDistance CullDistance;
}

impl Word for Op {
    fn write(&self) -> String {
        self.info().name.into()
    }

    fn read(&mut self, text: &str) -> Option<()> {
        Op::ALL.iter().find(|op| op.info().name == text).map(|op| *self = *op)
    }
}

impl Word for Type {
    fn write(&self) -> String {
        if self.count == 1 {
            self.bits.to_string()
        } else {
            format!("{}x{}", self.bits, self.count)
        }
    }

    fn read(&mut self, text: &str) -> Option<()> {
        let (bits, count) = text.split_once('x').unwrap_or((text, "1"));
        *self = Self::vector(bits.parse().ok()?, count.parse().ok()?);
        matches!(self.bits, 1 | 8 | 16 | 32 | 64).then_some(())
    }
}

pub(super) type FieldList<'a> = Vec<(&'static str, &'a mut dyn Word)>;

pub(super) trait Fields {
    fn fields(&mut self) -> FieldList<'_>;
}

macro_rules! list {
    ($owner:ident: $($field:ident)*) => {
        vec![$((stringify!($field), &mut $owner.$field as &mut dyn Word)),*]
    };
}

impl Fields for Data {
    fn fields(&mut self) -> FieldList<'_> {
        match self {
            Self::None | Self::Constant(_) => Vec::new(),
            Self::Index(index) => vec![("index", index)],
            Self::Operation(op) => vec![("op", op)],
            Self::System(value, component) => vec![("value", value), ("component", component)],
            Self::Slot(it) => list!(it: variable column),
            Self::Memory(it) => list!(it: space access align atomic offset),
            Self::Binding(it) => list!(it: kind set binding),
            Self::Image(it) => {
                list!(it: dim arrayed multisampled sparse numeric access atomic channels)
            }
            Self::Barrier(it) => list!(it: execution memory storage acquire release),
            Self::Reduction(it) => list!(it: op cluster),
            Self::Varying(it) => list!(it: location component),
            Self::Barycentric(it) => list!(it: perspective at),
            Self::Export(it) => list!(it: target compressed done valid_mask),
            Self::Fetch(it) => list!(it: data_format number_format offset),
            Self::Product(it) => list!(it: a b sum saturates),
        }
    }
}

impl Fields for Info {
    fn fields(&mut self) -> FieldList<'_> {
        let [x, y, z] = &mut self.workgroup_size;
        let mut fields: FieldList = vec![("size_x", x), ("size_y", y), ("size_z", z)];
        fields.extend(list!(self: subgroup_size shared_bytes scratch_bytes stack_bytes quad_slots));
        fields.extend(list!(self: is_invariant needs_full_quads demotes_kills));
        fields
    }
}

impl Fields for FloatMode {
    fn fields(&mut self) -> FieldList<'_> {
        list!(self: denormals rounding preserve_specials)
    }
}

impl Fields for Variable {
    fn fields(&mut self) -> FieldList<'_> {
        list!(self: element rows columns)
    }
}

pub(super) const BLANK_VARIABLE: Variable = Variable { element: Type::B32, rows: 1, columns: 1 };

/// The kind of data that an operation has, with the values that the text form leaves out.
pub(crate) fn blank_data(op: Op) -> Data {
    use Op::*;
    match op {
        Const => Data::Constant(0),
        Extract | QuadSwizzle | VertexWeight | UniformArgument | LaneArgument | KeepForQuad
        | HandOver | Jump | StoreParameter | SendMessage | EmitVertex | EndPrimitive
        | AdvanceFeedback | RewindFeedback | Call => Data::Index(0),
        MatrixProduct => {
            let half = Element::F16;
            Data::Product(Product { a: half, b: half, sum: Element::F32, saturates: false })
        }
        LoadVariable | StoreVariable => Data::Slot(Slot { variable: 0, column: 0 }),
        Load | Store | Atomic => Data::Memory(Memory::new(Space::Buffer, Access::empty(), 4)),
        Descriptor => {
            Data::Binding(Binding { set: 0, kind: DescriptorKind::StorageBuffer, binding: 0 })
        }
        Barrier => Data::Barrier(crate::Barrier {
            execution: Scope::Invocation,
            memory: Scope::Invocation,
            storage: Storage::empty(),
            acquire: false,
            release: false,
        }),
        Pairwise => Data::Operation(None),
        Reduce | InclusiveScan | ExclusiveScan => {
            Data::Reduction(Reduction { op: None, cluster: 64 })
        }
        System => Data::System(SystemValue::VertexIndex, 0),
        Input | InterpolatedInput | VertexInput | Output | Interpolate | InterpolateFlat
        | InterpolateVertex | LoadInput | LoadOutput | StoreOutput => {
            Data::Varying(Varying { location: Location::Generic(0), component: 0 })
        }
        Barycentric => {
            Data::Barycentric(crate::Barycentric { perspective: true, at: SamplePoint::Center })
        }
        Export => Data::Export(crate::Export {
            target: 0,
            compressed: false,
            done: false,
            valid_mask: false,
        }),
        Fetch => Data::Fetch(crate::Fetch { data_format: 0, number_format: 0, offset: 0 }),
        _ if op.is(Properties::IMAGE) => Data::Image(Image {
            dim: Dim::D2,
            arrayed: false,
            multisampled: false,
            sparse: false,
            numeric: Numeric::Float,
            access: Access::empty(),
            atomic: AtomicOp::Exchange,
            channels: 0b1111,
        }),
        _ => Data::None,
    }
}
