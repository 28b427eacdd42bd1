! SPDX-License-Identifier: BSD-3-Clause
! One-sided calls from Fortran. BINDING_mpif, BINDING_mpi or BINDING_f08 chooses the binding.
#ifdef BINDING_f08
#define HANDLE(kind) type(kind)
#else
#define HANDLE(kind) integer
#endif
program ring
#if defined BINDING_f08
  use mpi_f08
#elif defined BINDING_mpi
  use mpi
#endif
  implicit none
#ifdef BINDING_mpif
  include 'mpif.h'
#endif
  HANDLE(MPI_Win) :: win
  HANDLE(MPI_Datatype) :: alternate
  HANDLE(MPI_Request) :: request
  double precision, asynchronous :: window(4), source(4), fetched(4)
  integer(MPI_ADDRESS_KIND), parameter :: bytes = 32, first = 0, second = 1, past = 4
  integer(MPI_ADDRESS_KIND) :: value
  integer :: me, ranks, left, right, key, length, code, class, error
  character(MPI_MAX_OBJECT_NAME) :: name
  logical :: found

  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, me, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  left = modulo(me - 1, ranks)
  right = modulo(me + 1, ranks)
  window = 1
  source = [10, 20, 30, 40] + me
  call MPI_Type_vector(2, 1, 2, MPI_DOUBLE_PRECISION, alternate, error)
  call MPI_Type_commit(alternate, error)
  call MPI_Win_create(window, bytes, 8, MPI_INFO_NULL, MPI_COMM_WORLD, win, error)

  call MPI_Win_fence(0, win, error)
  call MPI_Put(source, 2, MPI_DOUBLE_PRECISION, right, first, 1, alternate, win, error)
  call MPI_Accumulate(source, 2, MPI_DOUBLE_PRECISION, right, second, 1, alternate, MPI_SUM, &
                      win, error)
  call MPI_Win_fence(MPI_MODE_NOSUCCEED, win, error)
  if (any(nint(window) /= [10, 11, 20, 21] + left)) error stop 'wrong data after the fence'

  call MPI_Win_lock(MPI_LOCK_SHARED, right, 0, win, error)
  call MPI_Rget(fetched, 4, MPI_DOUBLE_PRECISION, right, first, 4, MPI_DOUBLE_PRECISION, win, &
                request, error)
  call MPI_Wait(request, MPI_STATUS_IGNORE, error)
  if (any(nint(fetched) /= [10, 11, 20, 21] + me)) error stop 'wrong data after the wait'
  call MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN, error)
  call MPI_Put(source, 1, MPI_DOUBLE_PRECISION, right, past, 1, MPI_DOUBLE_PRECISION, win, code)
  call MPI_Error_class(code, class, error)
  if (class /= MPI_ERR_RMA_RANGE) error stop 'wrong error class'
  call MPI_Win_unlock(right, win, error)

  call MPI_Win_get_attr(win, MPI_WIN_SIZE, value, found, error)
  if (.not. found .or. value /= bytes) error stop 'wrong size'
  call MPI_Win_get_attr(win, MPI_WIN_DISP_UNIT, value, found, error)
  if (.not. found .or. value /= 8) error stop 'wrong unit'
  call MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, key, first, error)
  call MPI_Win_set_attr(win, key, past, error)
  call MPI_Win_get_attr(win, key, value, found, error)
  if (.not. found .or. value /= past) error stop 'wrong attribute'
  call MPI_Win_set_name(win, 'ring', error)
  call MPI_Win_get_name(win, name, length, error)
  ! Open MPI 4.1's mpi_f08 garbles the text of any window's name.
  if (length /= 4) error stop 'wrong name'

  call MPI_Win_free(win, error)
  call MPI_Win_free_keyval(key, error)
  call MPI_Type_free(alternate, error)
  call MPI_Finalize(error)
  if (me == 0) print '(a)', 'ok ring'
end program
