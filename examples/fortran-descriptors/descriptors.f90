! What a CUDA Fortran compiler emits for a device array, written out. The argument chooses the form:
!   faulty  leaks the main program's descriptor, and one more for each copy that host code makes
!   reset   frees them all, but the last one after a device reset has already ended it
!   twice   frees one twice, which the runtime hides
!   fixed   is correct
program descriptors
  use iso_c_binding
  implicit none
  interface
    type(c_ptr) function alloc_descriptor() bind(c, name="_FortranACUFAllocDescriptor")
      import
    end function
    subroutine free_descriptor(descriptor) bind(c, name="_FortranACUFFreeDescriptor")
      import
      type(c_ptr), value :: descriptor
    end subroutine
    subroutine device_reset() bind(c, name="_FortranACUFDeviceReset")
    end subroutine
  end interface
  character(8) :: form
  type(c_ptr) :: field, copy
  integer :: step

  call get_command_argument(1, form)
  field = alloc_descriptor() ! @field
  do step = 1, 40
    copy = alloc_descriptor() ! @copy
    if (form /= "faulty") call free_descriptor(copy)
  end do
  if (form == "twice") call free_descriptor(copy) ! @twice
  if (form == "reset") call device_reset() ! @reset
  if (form /= "faulty") call free_descriptor(field) ! @free
  if (form == "fixed") call device_reset()
end program
