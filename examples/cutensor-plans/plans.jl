# plans.c from Julia, where the leak was found. Usage: julia plans.jl [fixed]
const LIBRARY = "libcutensor.so.2"
const FIXED = "fixed" in ARGS
const Handle = Ptr{Cvoid}

check(status) = status == 0 || error("cuTENSOR error $status")

function plan_transpose(handle, tensor)
    compute = unsafe_load(cglobal((:CUTENSOR_COMPUTE_DESC_32F, LIBRARY), Handle))
    operation, preference, plan = Ref{Handle}(), Ref{Handle}(), Ref{Handle}()
    check(@ccall LIBRARY.cutensorCreatePermutation(handle::Handle, operation::Ptr{Handle}, tensor::Handle,
        Int32[1, 2]::Ptr{Int32}, 1::Cint, tensor::Handle, Int32[2, 1]::Ptr{Int32}, compute::Handle)::Cint)
    check(@ccall LIBRARY.cutensorCreatePlanPreference(handle::Handle, preference::Ptr{Handle}, (-1)::Cint,
        0::Cint)::Cint)
    check(@ccall LIBRARY.cutensorCreatePlan(handle::Handle, plan::Ptr{Handle}, operation[]::Handle,
        preference[]::Handle, 0::UInt64)::Cint)
    if FIXED
        check(@ccall LIBRARY.cutensorDestroyOperationDescriptor(operation[]::Handle)::Cint)
        check(@ccall LIBRARY.cutensorDestroyPlanPreference(preference[]::Handle)::Cint)
    end
    return plan[]
end

function main()
    handle, tensor = Ref{Handle}(), Ref{Handle}()
    check(@ccall LIBRARY.cutensorCreate(handle::Ptr{Handle})::Cint)
    check(@ccall LIBRARY.cutensorCreateTensorDescriptor(handle[]::Handle, tensor::Ptr{Handle}, 2::UInt32,
        Int64[64, 64]::Ptr{Int64}, C_NULL::Ptr{Int64}, 0::Cint, 128::UInt32)::Cint)
    for _ in 1:40
        check(@ccall LIBRARY.cutensorDestroyPlan(plan_transpose(handle[], tensor[])::Handle)::Cint)
    end
    check(@ccall LIBRARY.cutensorDestroyTensorDescriptor(tensor[]::Handle)::Cint)
    check(@ccall LIBRARY.cutensorDestroy(handle[]::Handle)::Cint)
end

main()
